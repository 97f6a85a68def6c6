use anyhow::{Context, Result, ensure};
use object::elf::SHT_ARM_ATTRIBUTES;
use object::read::elf::{ElfFile32, SectionHeader};
use object::{Architecture, LittleEndian, Object};

/// A board that QEMU emulates.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "cli", derive(clap::ValueEnum))]
pub enum Board {
    /// Cortex-M0
    Microbit,
    /// Cortex-M3
    Mps2An385,
    /// Cortex-M4
    Mps2An386,
    /// Cortex-M7
    Mps2An500,
    /// Cortex-M33
    Mps2An505,
    /// Cortex-M55
    Mps3An547,
    /// 32-bit RISC-V, as in the ESP32-C3, C6 and P4
    VirtRv32,
    /// Cortex-A53, in AArch64
    VirtAarch64,
    /// Xtensa LX, with most of the ESP32's instructions
    SimXtensa,
}

/// The values of `Tag_CPU_arch` in Arm's ELF attributes, each able to run those before it.
const ARCHITECTURES: [(&[u64], &str); 5] = [
    (&[11, 12], "Armv6-M"),
    (&[10], "Armv7-M"),
    (&[13], "Armv7E-M"),
    (&[16, 17], "Armv8-M"),
    (&[21], "Armv8.1-M"),
];

impl Board {
    /// Every board, Cortex-M first and from the smallest.
    pub fn all() -> &'static [Self] {
        &[
            Self::Microbit,
            Self::Mps2An385,
            Self::Mps2An386,
            Self::Mps2An500,
            Self::Mps2An505,
            Self::Mps3An547,
            Self::VirtRv32,
            Self::VirtAarch64,
            Self::SimXtensa,
        ]
    }

    /// Its name on the command line.
    pub fn name(self) -> &'static str {
        match self {
            Self::Microbit => "microbit",
            Self::Mps2An385 => "mps2-an385",
            Self::Mps2An386 => "mps2-an386",
            Self::Mps2An500 => "mps2-an500",
            Self::Mps2An505 => "mps2-an505",
            Self::Mps3An547 => "mps3-an547",
            Self::VirtRv32 => "virt-rv32",
            Self::VirtAarch64 => "virt-aarch64",
            Self::SimXtensa => "sim-xtensa",
        }
    }

    /// Its processor as compilers name it, the Rust target for that, and for Cortex-M its
    /// index in [`ARCHITECTURES`].
    fn get_properties(self) -> (&'static str, &'static str, usize) {
        match self {
            Self::Microbit => ("cortex-m0", "thumbv6m-none-eabi", 0),
            Self::Mps2An385 => ("cortex-m3", "thumbv7m-none-eabi", 1),
            Self::Mps2An386 => ("cortex-m4", "thumbv7em-none-eabihf", 2),
            Self::Mps2An500 => ("cortex-m7", "thumbv7em-none-eabihf", 2),
            Self::Mps2An505 => ("cortex-m33", "thumbv8m.main-none-eabihf", 3),
            Self::Mps3An547 => ("cortex-m55", "thumbv8m.main-none-eabihf", 4),
            Self::VirtRv32 => ("generic-rv32", "riscv32imc-unknown-none-elf", 0),
            Self::VirtAarch64 => ("cortex-a53", "aarch64-unknown-none", 0),
            Self::SimXtensa => ("esp32", "xtensa-qemu-none-elf", 0),
        }
    }

    /// For `-Ctarget-cpu`.
    pub fn processor(self) -> &'static str {
        self.get_properties().0
    }

    /// For `--target`.
    pub fn target(self) -> &'static str {
        self.get_properties().1
    }

    /// The QEMU program, and the arguments that make it this board.
    pub(super) fn get_qemu_command(self) -> (&'static str, String) {
        match self {
            Self::VirtRv32 => ("qemu-system-riscv32", "-machine virt -bios none".into()),
            Self::VirtAarch64 => ("qemu-system-aarch64", "-machine virt -cpu cortex-a53".into()),
            Self::SimXtensa => ("qemu-system-xtensa", "-machine sim -cpu de233_fpu".into()),
            Self::Microbit => {
                ("qemu-system-arm", "-machine microbit -global nrf51-soc.sram-size=262144 -global nrf51-soc.flash-size=524288".into())
            }
            _ => ("qemu-system-arm", format!("-machine {}", self.name())),
        }
    }

    /// Rejects firmware that the board's processor cannot run.
    pub(super) fn check(self, elf: &[u8]) -> Result<()> {
        let (processor, target, board_index) = self.get_properties();
        let hint = format!("{} has a {processor}: build for {target}", self.name());
        let machine = object::File::parse(elf).ok().context("not an ELF file")?.architecture();
        let expected = match self {
            Self::VirtRv32 => Architecture::Riscv32,
            Self::VirtAarch64 => Architecture::Aarch64,
            Self::SimXtensa => Architecture::Xtensa,
            _ => Architecture::Arm,
        };
        ensure!(machine == expected, "the ELF is for {machine:?}, but {hint}");
        let arm =
            ElfFile32::<LittleEndian>::parse(elf).ok().filter(|_| machine == Architecture::Arm);
        if let Some(tag) = arm.as_ref().and_then(read_architecture_tag) {
            let required_index = ARCHITECTURES.iter().position(|(tags, _)| tags.contains(&tag));
            let name = required_index.map_or("another Arm architecture", |required_index| {
                ARCHITECTURES[required_index].1
            });
            ensure!(
                required_index.is_some_and(|required_index| required_index <= board_index),
                "the ELF is for {name}, but {hint}"
            );
        }
        Ok(())
    }
}

fn read_architecture_tag(elf: &ElfFile32<'_, LittleEndian>) -> Option<u64> {
    const CPU_ARCH: u64 = 6;
    const TEXT_TAGS: [u64; 3] = [4, 5, 67];
    let mut sections = elf.elf_section_table().iter();
    let section = sections.find(|section| section.sh_type(LittleEndian) == SHT_ARM_ATTRIBUTES)?;
    let vendor =
        section.attributes(LittleEndian, elf.data()).ok()?.subsections().ok()?.next().ok()??;
    let mut attributes = vendor.subsubsections().next().ok()??.attributes();
    loop {
        match attributes.read_tag().ok()?? {
            CPU_ARCH => return attributes.read_integer().ok(),
            tag if TEXT_TAGS.contains(&tag) => drop(attributes.read_string().ok()?),
            _ => drop(attributes.read_integer().ok()?),
        }
    }
}

#[cfg(feature = "cli")]
#[test]
fn every_board_is_listed_under_the_name_that_the_command_takes() {
    use clap::ValueEnum;

    assert_eq!(Board::all(), Board::value_variants());
    for &board in Board::all() {
        assert_eq!(Board::from_str(board.name(), false), Ok(board));
    }
}
