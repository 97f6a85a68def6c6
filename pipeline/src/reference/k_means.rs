//! Lloyd's k-means. Elkan's, which the paper cites, reaches the same clusters sooner.

use std::array::from_fn;

use super::filters::Responses;
use super::{Plane, Precision, find_nearest, mean, squared_distance};

/// The cells at the centers of 9×9 equal parts of the frame.
pub fn sample_lattice(responses: &Plane<Responses>) -> Vec<Responses> {
    let get_coordinate = |step: isize, length: u16| (2 * step + 1) * length as isize / 18;
    let size = responses.size;
    Vec::from_iter((0..81).map(|i| {
        *responses
            .get_clamped(get_coordinate(i % 9, size.width), get_coordinate(i / 9, size.height))
    }))
}

/// The first seed is the mean, and each further one the point farthest from the earlier ones.
pub fn choose_seeds(points: &[Responses], count: usize, precision: Precision) -> Vec<Responses> {
    let mut seeds = vec![mean(points.iter().copied()).map(|v| precision.round(v, 8.0))];
    while seeds.len() < count {
        let seed_distance =
            |&point: &Responses| squared_distance(point, seeds[find_nearest(&seeds, point)]);
        let farthest = points.iter().max_by(|a, b| seed_distance(a).total_cmp(&seed_distance(b)));
        seeds.extend(farthest.copied());
    }
    seeds
}

/// Moves each centroid to the mean of its points, for at most `rounds` iterations or until
/// convergence. An empty cluster's centroid is unchanged.
pub fn fit_centroids(
    points: &[Responses],
    mut centroids: Vec<Responses>,
    rounds: usize,
    precision: Precision,
) -> Vec<Responses> {
    for _ in 0..rounds {
        let mut totals = vec![([0.0; 17], 0.0); centroids.len()];
        for &point in points {
            let (sums, count) = &mut totals[find_nearest(&centroids, point)];
            (*sums, *count) = (from_fn(|i| sums[i] + point[i]), *count + 1.0);
        }
        let updated =
            Vec::from_iter(totals.iter().zip(&centroids).map(|(&(sums, count), &centroid)| {
                if count > 0.0 {
                    sums.map(|sum| precision.round(sum / count, 8.0))
                } else {
                    centroid
                }
            }));
        if updated == centroids {
            break;
        }
        centroids = updated;
    }
    centroids
}

/// Each cell's nearest centroid.
pub fn assign_clusters(responses: &Plane<Responses>, centroids: &[Responses]) -> Plane<usize> {
    responses.map(|&cell| find_nearest(centroids, cell))
}
