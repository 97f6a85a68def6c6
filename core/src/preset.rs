use bytemuck::{CheckedBitPattern, NoUninit};

/// How closely [`Regional`](crate::Regional) and [`Background`](crate::Background) follow their
/// papers. `docs/methods.md` lists every difference.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, CheckedBitPattern, NoUninit)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[repr(u16)]
pub enum Preset {
    /// Samples and stops early, to fit a microcontroller.
    #[default]
    Chip,
    /// Every step as printed, at the grid's full size. It has bounds, but no budget.
    Paper,
}

impl Preset {
    /// Each preset, indexed by its discriminant.
    pub const ALL: [Self; 2] = [Self::Chip, Self::Paper];
}
