use salient_core::{Rect, Size};

/// A row-major 2D array.
#[derive(Clone, Debug, PartialEq)]
pub struct Plane<T> {
    /// The size in cells.
    pub size: Size,
    /// Row by row.
    pub cells: Vec<T>,
}

impl<T> Plane<T> {
    /// # Panics
    /// Unless `cells` fills `size`.
    pub fn new(size: Size, cells: impl IntoIterator<Item = T>) -> Self {
        let cells: Vec<T> = cells.into_iter().collect();
        assert_eq!(cells.len(), size.area());
        Self { size, cells }
    }

    /// From a function of the column and the row.
    pub fn from_fn(size: Size, cell: impl Fn(isize, isize) -> T) -> Self {
        let width = size.width as isize;
        let mut cells = Vec::with_capacity(size.area());
        for y in 0..size.height as isize {
            cells.extend((0..width).map(|x| cell(x, y)));
        }
        Self { size, cells }
    }

    /// The width and the height.
    pub fn dimensions(&self) -> [f64; 2] {
        [self.size.width.into(), self.size.height.into()]
    }

    /// The center of the cell at index `cell`, from the top left corner.
    pub fn cell_center(&self, cell: usize) -> [f64; 2] {
        let width = usize::from(self.size.width);
        [(cell % width) as f64 + 0.5, (cell / width) as f64 + 0.5]
    }

    /// The cell at (`x`, `y`), or `None` outside the plane.
    pub fn get(&self, x: isize, y: isize) -> Option<&T> {
        let (width, height) = (self.size.width as isize, self.size.height as isize);
        let inside = (0..width).contains(&x) && (0..height).contains(&y);
        inside.then(|| &self.cells[(y * width + x) as usize])
    }

    /// The cell at (`x`, `y`), with the coordinates clamped to the plane.
    pub fn get_clamped(&self, x: isize, y: isize) -> &T {
        let (width, height) = (self.size.width as isize, self.size.height as isize);
        &self.cells[(y.clamp(0, height - 1) * width + x.clamp(0, width - 1)) as usize]
    }

    /// Applies `transform` to each cell.
    pub fn map<U>(&self, transform: impl FnMut(&T) -> U) -> Plane<U> {
        Plane::new(self.size, self.cells.iter().map(transform))
    }
}

impl<T: Clone> Plane<T> {
    /// The cells inside `bounds`.
    pub fn cropped(&self, bounds: Rect) -> Self {
        let (left, top) = (bounds.x as isize, bounds.y as isize);
        Self::from_fn(bounds.size(), |x, y| self.get_clamped(left + x, top + y).clone())
    }

    /// The inverse of `cropped`: a zeroed plane of `size` with these cells at `bounds`.
    pub fn padded(&self, bounds: Rect, size: Size) -> Self
    where
        T: Default,
    {
        let (left, top) = (bounds.x as isize, bounds.y as isize);
        Self::from_fn(size, |x, y| self.get(x - left, y - top).cloned().unwrap_or_default())
    }

    /// With left and right swapped, if `mirrored`.
    pub fn mirrored_if(&self, mirrored: bool) -> Self {
        let last = self.size.width as isize - 1;
        Self::from_fn(self.size, |x, y| {
            self.get_clamped(if mirrored { last - x } else { x }, y).clone()
        })
    }

    /// With rows and columns swapped.
    pub fn transposed(&self) -> Self {
        Self::from_fn(Size::new(self.size.height, self.size.width), |x, y| {
            self.get_clamped(y, x).clone()
        })
    }

    /// Rotated clockwise by `quarter_turns` × 90°.
    pub fn rotated(&self, quarter_turns: usize) -> Self {
        (0..quarter_turns % 4).fold(self.clone(), |plane, _| {
            let Size { width, height } = plane.size;
            Self::from_fn(Size::new(height, width), |x, y| {
                plane.get_clamped(y, height as isize - 1 - x).clone()
            })
        })
    }
}

impl<const N: usize> Plane<[f64; N]> {
    /// Bilinear resampling, with cell centers aligned.
    pub fn resized(&self, size: Size) -> Self {
        let [width, height] = self.dimensions();
        Self::from_fn(size, |x, y| {
            let x = (x as f64 + 0.5) * width / f64::from(size.width) - 0.5;
            let y = (y as f64 + 0.5) * height / f64::from(size.height) - 0.5;
            let (left, top) = (x.floor() as isize, y.floor() as isize);
            let lerp = |a: f64, b: f64, position: f64| a + (b - a) * (position - position.floor());
            std::array::from_fn(|i| {
                let row =
                    |y| lerp(self.get_clamped(left, y)[i], self.get_clamped(left + 1, y)[i], x);
                lerp(row(top), row(top + 1), y)
            })
        })
    }
}

impl Plane<usize> {
    /// The cell indices of each label.
    pub fn group_indices(&self) -> Vec<Vec<usize>> {
        let mut groups = vec![Vec::new(); self.cells.iter().max().map_or(0, |max| max + 1)];
        for (cell, &label) in self.cells.iter().enumerate() {
            groups[label].push(cell);
        }
        groups
    }

    /// How many cells have each label.
    pub fn areas(&self) -> Vec<usize> {
        let mut areas = vec![0; self.cells.iter().max().map_or(0, |max| max + 1)];
        self.cells.iter().for_each(|&label| areas[label] += 1);
        areas
    }

    /// The mean of `values` over the cells that have each label.
    pub fn means<const N: usize>(&self, values: &Plane<[f64; N]>) -> Vec<[f64; N]> {
        let areas = self.areas();
        let mut sums = vec![[0.0; N]; areas.len()];
        for (&label, value) in self.cells.iter().zip(&values.cells) {
            sums[label] = std::array::from_fn(|i| sums[label][i] + value[i]);
        }
        sums.iter().zip(areas).map(|(sums, area)| sums.map(|sum| sum / area as f64)).collect()
    }

    /// The same partition, with labels in order of first appearance.
    pub fn relabeled(&self) -> Self {
        let (mut new_labels, mut next_labels) = (vec![None; self.areas().len()], 0..);
        self.map(|&label| {
            *new_labels[label]
                .get_or_insert_with(|| next_labels.next().expect("the range is unbounded"))
        })
    }
}
