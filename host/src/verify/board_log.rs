//! Compares the lines that a board logged with [`LogLine`] with the host's.

use std::collections::BTreeMap;
use std::fmt;

use anyhow::{Context, Result, ensure};
use salient_core::LogLine;

/// The fields of each frame in a serial capture.
#[derive(Clone, Debug)]
pub struct BoardLog(BTreeMap<u32, String>);

/// The first field of a frame in which a board's log differs from the host's.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct FieldMismatch {
    /// The frame, from 0.
    pub frame_index: u32,
    /// The object that the field belongs to, if any, from 0.
    pub object_index: Option<usize>,
    /// The field's name in the log.
    pub field: String,
    /// The host's value.
    pub expected: String,
    /// The board's value, or `None` if its line lacks the field.
    pub actual: Option<String>,
}

impl BoardLog {
    /// Extracts the log lines from `capture`, and ignores other output, timestamps and colours.
    /// Returns `None` if there are none.
    pub fn parse(capture: &[u8]) -> Result<Option<Self>> {
        // Log lines are ASCII, so dropping the zero bytes also decodes UTF-16.
        let text = String::from_utf8_lossy(capture).replace('\0', "");
        let mut frames = BTreeMap::new();
        for line in text.split(LogLine::PREFIX).skip(1) {
            let line = line.split(['\r', '\n', '\x1b']).next().unwrap_or_default();
            let (index, fields) = line.split_once(' ').unwrap_or((line, ""));
            let index: u32 =
                index.parse().with_context(|| format!("{index:?} is not a frame index"))?;
            ensure!(
                frames.insert(index, fields.to_owned()).is_none(),
                "frame {index} is logged twice: keep the output of one run"
            );
        }
        Ok((!frames.is_empty()).then_some(Self(frames)))
    }

    /// The number of logged frames.
    pub fn frame_count(&self) -> usize {
        self.0.len()
    }

    /// Whether the frame at `frame_index` is logged.
    pub fn has_frame(&self, frame_index: u32) -> bool {
        self.0.contains_key(&frame_index)
    }

    /// The highest logged frame index.
    pub fn last_frame_index(&self) -> u32 {
        self.0.last_key_value().map_or(0, |(&index, _)| index)
    }

    /// Compares the board's line for `expected`'s frame, if it logged one.
    pub fn find_mismatch(&self, expected: &LogLine<'_>) -> Option<FieldMismatch> {
        let mut actual_fields = self.0.get(&expected.frame_index)?.split_whitespace();
        let mut line = String::new();
        expected.write(&mut line).expect("writing to a string cannot fail");
        let (mut object_index, mut next_index) = (None, 0..);
        // The prefix and the frame index are two words.
        line.split_whitespace().skip(2).find_map(|word| {
            let (field, value) = word.split_once('=')?;
            match field {
                "id" => object_index = next_index.next(),
                "departed" => object_index = None,
                _ => {}
            }
            let actual = actual_fields.next().and_then(|word| word.split_once('='));
            let actual = actual.filter(|&(name, _)| name == field).map(|(_, value)| value);
            (actual != Some(value)).then(|| FieldMismatch {
                frame_index: expected.frame_index,
                object_index,
                field: field.into(),
                expected: value.into(),
                actual: actual.map(Into::into),
            })
        })
    }
}

impl fmt::Display for FieldMismatch {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { frame_index, object_index, field, expected, actual } = self;
        write!(f, "frame {frame_index}, ")?;
        object_index.iter().try_for_each(|index| write!(f, "object {index}, "))?;
        match actual {
            Some(actual) => write!(f, "{field}: the board has {actual:?}")?,
            None => write!(f, "{field}: the board's line lacks it")?,
        }
        write!(f, ", and the host has {expected:?}")
    }
}

#[cfg(test)]
mod tests {
    use salient_core::track::Tracked;
    use salient_core::{Map, Size};

    use super::*;

    fn find_mismatch(edit: impl Fn(&str) -> Vec<u8>) -> Option<String> {
        let mut objects = [Tracked::default(); 2];
        objects[1].object.degrees = -45;
        let map = Map::new(&[9], Size::new(1, 1), Size::new(8, 8), 200).unwrap();
        let line = LogLine { frame_index: 10, objects: &objects, departed: &[], cut: true, map };
        let mut text = String::new();
        line.write(&mut text).unwrap();
        let log = BoardLog::parse(&edit(text.trim_end())).unwrap().unwrap();
        log.find_mismatch(&line).map(|mismatch| mismatch.to_string())
    }

    #[test]
    fn terminal_decoration_and_encoding_are_ignored() {
        let decorate = |line: &str| format!("\u{feff}boot\r\n\x1b[32m[1.5] {line}\x1b[0m\r\n");
        assert_eq!(find_mismatch(|line| decorate(line).into()), None);
        let to_utf16 = |text: String| text.encode_utf16().flat_map(u16::to_le_bytes).collect();
        assert_eq!(find_mismatch(|line| to_utf16(decorate(line))), None);
    }

    #[test]
    fn first_differing_field_is_named_with_its_object() {
        assert_eq!(
            find_mismatch(|line| line.replace("-45", "45").replace("200", "9").into()).unwrap(),
            r#"frame 10, object 1, degrees: the board has "45", and the host has "-45""#
        );
        assert_eq!(
            find_mismatch(|line| line.split(" strength").next().unwrap().into()).unwrap(),
            r#"frame 10, strength: the board's line lacks it, and the host has "200""#
        );
    }

    #[test]
    fn repeated_frame_is_rejected() {
        let error = BoardLog::parse(b"salient frame=0 cut=1\nsalient frame=0 cut=1\n").unwrap_err();
        assert!(error.to_string().contains("frame 0 is logged twice"));
    }
}
