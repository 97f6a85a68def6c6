//! Positions a crop window along one axis, from the map's projection onto it. Positions are in
//! 256ths of a cell.

use core::ops::Range;

use crate::geometry::MAX_GRID;
use crate::invariant::DebugUnwrap;
use crate::{Map, Rotation};

/// A window's travel is searched in this many steps.
const SEARCH_STEP_COUNT: u32 = 64;
/// Positions whose coverage is within 1 / this of the maximum count as ties. Noise
/// in the map would otherwise choose among them.
const TOLERANCE_DIVISOR: u32 = 32;
/// The margin above a subject's top is the window's height divided by this.
pub(super) const HEADROOM_DIVISOR: u32 = 16;
/// A subject's top is the 1 / this quantile of its mass, which ignores outliers.
const OUTLIER_DIVISOR: u32 = 64;

/// Which way an axis runs through the scene.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub(super) enum Direction {
    Horizontal,
    Down,
    Up,
}

impl Direction {
    pub(super) fn of(axis: usize, rotation: Rotation) -> Self {
        match (rotation, axis) {
            (Rotation::None, 1) | (Rotation::Quarter, 0) => Self::Down,
            (Rotation::Half, 1) | (Rotation::ThreeQuarters, 0) => Self::Up,
            _ => Self::Horizontal,
        }
    }
}

/// Where a window that can go `travel_q8` along `axis` should start.
pub(super) fn find_best_start_q8(map: &Map<'_>, axis: usize, travel_q8: u32) -> u32 {
    let count = usize::from(if axis == 0 { map.size().width } else { map.size().height });
    let (mut masses, mut peaks) = ([0; MAX_GRID as usize], [0; MAX_GRID as usize]);
    let (masses, peaks) =
        (masses.get_mut(..count).debug_unwrap(), peaks.get_mut(..count).debug_unwrap());
    project(map, axis, masses, peaks);
    let direction = Direction::of(axis, map.rotation());
    if direction == Direction::Up {
        masses.reverse();
        peaks.reverse();
    }
    let mut profile =
        ProjectionProfile { masses, window_q8: q8(count).saturating_sub(travel_q8), travel_q8 };
    let start_q8 = profile.place_window(peaks, direction != Direction::Horizontal);
    if direction == Direction::Up { travel_q8 - start_q8 } else { start_q8 }
}

/// Each line's sum and its maximum. A line at the edge counts for two thirds of one in
/// the middle, where the map is more often right.
fn project(map: &Map<'_>, axis: usize, masses: &mut [u16], peaks: &mut [u8]) {
    let add = |(mass, peak): (&mut u16, &mut u8), value: u8| {
        (*mass, *peak) = (*mass + u16::from(value), value.max(*peak));
    };
    for (y, row) in map.rows().enumerate() {
        if axis == 0 {
            masses.iter_mut().zip(&mut *peaks).zip(row).for_each(|(line, &value)| add(line, value));
        } else if let Some((mass, peak)) = masses.get_mut(y).zip(peaks.get_mut(y)) {
            row.iter().for_each(|&value| add((mass, peak), value));
        }
    }
    let count = masses.len() as u32;
    for (line, mass) in (0_u32..).zip(masses) {
        let center_distance = (2 * line + 1).abs_diff(count).pow(2);
        *mass -= (u32::from(*mass) * center_distance / (3 * count * count).max(1)) as u16;
    }
}

/// The subjects: runs of lines that reach a third of the map's peak.
#[derive(Clone)]
struct Peaks<'a> {
    peaks: &'a [u8],
    threshold: u8,
    next: usize,
}

impl Iterator for Peaks<'_> {
    type Item = Range<usize>;

    fn next(&mut self) -> Option<Range<usize>> {
        let reaches = |peak: &u8| *peak >= self.threshold;
        let start = self.next + self.peaks.get(self.next..)?.iter().position(reaches)?;
        self.next =
            start + self.peaks.get(start..)?.iter().take_while(|peak| reaches(peak)).count();
        Some(start..self.next)
    }
}

/// A map's columns or rows, and the window that slides over them. A mass is at most 160 × 255,
/// so 256 times their total is under 2³¹.
struct ProjectionProfile<'a> {
    masses: &'a mut [u16],
    window_q8: u32,
    travel_q8: u32,
}

impl ProjectionProfile<'_> {
    fn place_window(&mut self, peaks: &[u8], is_vertical: bool) -> u32 {
        let threshold = peaks.iter().fold(0, |max, &peak| peak.max(max)).div_ceil(3);
        let intervals = Peaks { peaks, threshold, next: 0 };
        let chosen = self.choose_interval(intervals.clone());
        let fits = self.fits(&chosen);
        if fits {
            self.suppress_secondary_peaks(&chosen, intervals);
        }
        let starts_q8 = self.starts_q8(&chosen);
        let best_q8 = self.find_max_coverage(starts_q8).0;
        if !is_vertical {
            return best_q8;
        }
        // The window of maximum coverage centres on a torso. The head is at the top.
        let above_q8 = q8(self.find_top(&chosen)).saturating_sub(self.window_q8 / HEADROOM_DIVISOR);
        if fits { best_q8.min(above_q8).max(starts_q8[0]) } else { above_q8.min(self.travel_q8) }
    }

    /// The neighbouring subjects that fit together, or the one too large to fit, of which a window
    /// holds the most.
    fn choose_interval(&self, mut intervals: Peaks<'_>) -> Range<usize> {
        let mut best = (0, 0..self.masses.len());
        while let Some(first) = intervals.next() {
            let groups = intervals.clone().map(|last| first.start..last.end);
            let group = groups.take_while(|group| self.fits(group)).last().unwrap_or(first);
            let coverage_q8 = if self.fits(&group) {
                self.sum_mass(&group) << 8
            } else {
                self.find_max_coverage(self.starts_q8(&group)).1
            };
            if coverage_q8 > best.0 {
                best = (coverage_q8, group);
            }
        }
        best.1
    }

    /// A second subject that cannot come in whole should not drag the first to the window's edge.
    fn suppress_secondary_peaks(&mut self, chosen: &Range<usize>, intervals: Peaks<'_>) {
        let chosen_mass = self.sum_mass(chosen);
        for other in intervals.filter(|other| !chosen.contains(&other.start)) {
            if 2 * self.sum_mass(&other) >= chosen_mass {
                let with_margin =
                    other.start.saturating_sub(1)..self.masses.len().min(other.end + 1);
                self.masses.get_mut(with_margin).debug_unwrap().fill(0);
            }
        }
    }

    fn fits(&self, lines: &Range<usize>) -> bool {
        q8(lines.len()) <= self.window_q8
    }

    fn iter_masses(&self, lines: &Range<usize>) -> impl Iterator<Item = u32> {
        self.masses.get(lines.clone()).debug_unwrap().iter().map(|&mass| mass.into())
    }

    fn sum_mass(&self, lines: &Range<usize>) -> u32 {
        self.iter_masses(lines).sum()
    }

    fn find_top(&self, lines: &Range<usize>) -> usize {
        let (outlier_mass, mut cumulative) = (self.sum_mass(lines) / OUTLIER_DIVISOR, 0);
        let above = self.iter_masses(lines).take_while(|mass| {
            cumulative += mass;
            cumulative < outlier_mass
        });
        lines.start + above.count()
    }

    /// The first and the last start at which the window holds `lines`, or else lies within them.
    fn starts_q8(&self, lines: &Range<usize>) -> [u32; 2] {
        let (a, b) = (q8(lines.start), q8(lines.end).saturating_sub(self.window_q8));
        [a.min(b), a.max(b)].map(|start| start.min(self.travel_q8))
    }

    /// The start of maximum coverage, and that coverage. Among ties it is the middle one.
    fn find_max_coverage(&self, [first_q8, last_q8]: [u32; 2]) -> (u32, u32) {
        // Measured from the middle, so a mirrored map gives the mirrored window.
        let (middle_q8, radius_q8) = (first_q8.midpoint(last_q8), (last_q8 - first_q8) as i32 / 2);
        let start_q8 = |half_steps: u32| {
            middle_q8.wrapping_add_signed(
                radius_q8 * (half_steps as i32 - SEARCH_STEP_COUNT as i32)
                    / SEARCH_STEP_COUNT as i32,
            )
        };
        let coverage_q8 = |step: u32| self.coverage_q8(start_q8(2 * step));
        let candidates = (0..SEARCH_STEP_COUNT + 1).map(|step| {
            (coverage_q8(step), SEARCH_STEP_COUNT - step.abs_diff(SEARCH_STEP_COUNT / 2), step)
        });
        let (max_q8, _, best) = candidates.max().debug_unwrap();
        let is_near_max = |&step: &u32| coverage_q8(step) >= max_q8 - max_q8 / TOLERANCE_DIVISOR;
        let later = (best + 1..SEARCH_STEP_COUNT + 1).take_while(is_near_max).count() as u32;
        let earlier = (0..best).rev().take_while(is_near_max).count() as u32;
        (start_q8(2 * best + later - earlier), max_q8)
    }

    fn coverage_q8(&self, start_q8: u32) -> u32 {
        let (end_q8, line) =
            (start_q8 + self.window_q8, |position_q8: u32| (position_q8 >> 8) as usize);
        let part_before = |position_q8: u32| {
            self.masses
                .get(line(position_q8))
                .map_or(0, |&mass| u32::from(mass) * (position_q8 & 0xff))
        };
        (self.sum_mass(&(line(start_q8)..line(end_q8))) << 8) + part_before(end_q8)
            - part_before(start_q8)
    }
}

fn q8(lines: usize) -> u32 {
    (lines as u32) << 8
}
