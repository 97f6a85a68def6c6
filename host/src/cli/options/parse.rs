//! Parsers for option values.

use std::str::FromStr;

use anyhow::{Context, Result};
use salient_core::{Rect, Size};

/// Parses `N` numbers with one of `separators` between them.
pub fn parse_numbers<T: FromStr, const N: usize>(
    text: &str,
    separators: &[char],
) -> Option<[T; N]> {
    let numbers: Option<Vec<T>> =
        text.split(separators).map(|part| part.trim().parse().ok()).collect();
    numbers?.try_into().ok()
}

pub fn parse_size(text: &str) -> Result<Size> {
    let [width, height] = parse_numbers(text, &['x', 'X', '×'])
        .context("expected a size such as 320x240, with a width and height up to 65535")?;
    Ok(Size::new(width, height))
}

pub fn parse_rect(text: &str) -> Result<Rect> {
    let [x, y, width, height] =
        parse_numbers(text, &[',']).context("expected four numbers, such as 80,60,160,120")?;
    Ok(Rect { x, y, width, height })
}
