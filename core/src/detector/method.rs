//! A scorer as a value.

use crate::decide::objects_scratch_bytes;
use crate::memory::const_max;
use crate::{Background, Error, Fused, Grid, Map, Regional, Scorer, Size};

type Score = for<'m> fn(&Model<'_>, Grid<'_>, &mut [u8], &'m mut [u8]) -> Result<Map<'m>, Error>;

/// Which scorer a [`Detector`](super::Detector) runs.
///
/// Each constant has its own entry point, in which the compiler sees the scorer's parameters and
/// drops the code of other presets.
#[derive(Clone, Copy, Debug)]
pub struct Method<'a> {
    model: Model<'a>,
    score: Score,
}

#[derive(Clone, Copy, Debug)]
enum Model<'a> {
    None,
    Regional(Regional),
    Background(Background),
    Fused(Fused<'a>),
}

/// A [`Method`] whose scorer is a constant.
macro_rules! constant_method {
    ($variant:ident, $scorer:expr) => {
        Method {
            model: Model::$variant($scorer),
            score: |_, grid, scratch, cells| $scorer.score(grid, scratch, cells),
        }
    };
}

/// A [`Method`] whose scorer is read from its `model` field.
macro_rules! variable_method {
    ($variant:ident, $scorer:expr) => {
        Method {
            model: Model::$variant($scorer),
            score: |model, grid, scratch, cells| match model {
                Model::$variant(scorer) => scorer.score(grid, scratch, cells),
                _ => Err(NO_METHOD),
            },
        }
    };
}

pub(super) const NO_METHOD: Error = Error::Configuration { reason: "still images need a method" };

impl<'a> Method<'a> {
    /// [`Fused::MEDIUM`]: the most accurate.
    #[cfg(feature = "weights")]
    pub const FUSED: Self = constant_method!(Fused, Fused::MEDIUM);
    /// [`Fused::SMALL`].
    #[cfg(feature = "weights")]
    pub const FUSED_SMALL: Self = constant_method!(Fused, Fused::SMALL);
    /// [`Regional::DEFAULT`].
    pub const REGIONAL: Self = constant_method!(Regional, Regional::DEFAULT);
    /// [`Background::DEFAULT`].
    pub const BACKGROUND: Self = constant_method!(Background, Background::DEFAULT);
    /// No scorer, for video in which only motion matters.
    pub const NONE: Self = Self { model: Model::None, score: |_, _, _, _| Err(NO_METHOD) };

    /// The fused method, with any weights.
    pub const fn fused(scorer: Fused<'a>) -> Self {
        variable_method!(Fused, scorer)
    }

    /// The regional method, with any parameters.
    pub const fn regional(scorer: Regional) -> Self {
        variable_method!(Regional, scorer)
    }

    /// The background method, with any parameters.
    pub const fn background(scorer: Background) -> Self {
        variable_method!(Background, scorer)
    }

    /// The scratch for scoring a grid of this size with this method, and for finding its objects.
    #[inline(always)]
    pub const fn scratch_bytes(&self, grid: Size) -> usize {
        let scorer_bytes = match &self.model {
            Model::None => 0,
            Model::Regional(scorer) => scorer.scratch_bytes_for(grid),
            Model::Background(scorer) => scorer.scratch_bytes_for(grid),
            Model::Fused(scorer) => scorer.model_scratch_bytes(),
        };
        const_max([scorer_bytes, objects_scratch_bytes(grid)])
    }

    pub(super) const fn is_none(&self) -> bool {
        matches!(self.model, Model::None)
    }

    pub(super) fn score<'m>(
        &self,
        grid: Grid<'_>,
        scratch: &mut [u8],
        cells: &'m mut [u8],
    ) -> Result<Map<'m>, Error> {
        (self.score)(&self.model, grid, scratch, cells)
    }
}
