//! Reads a photo's capture time from its EXIF.

use std::fs::File;
use std::io::BufReader;
use std::path::Path;

use exif::{DateTime, Exif, In, Tag, Value};

/// The tags of a time, its fraction of a second and its UTC offset, in order of preference.
const TIME_TAGS: [[Tag; 3]; 3] = [
    [Tag::DateTimeOriginal, Tag::SubSecTimeOriginal, Tag::OffsetTimeOriginal],
    [Tag::DateTimeDigitized, Tag::SubSecTimeDigitized, Tag::OffsetTimeDigitized],
    [Tag::DateTime, Tag::SubSecTime, Tag::OffsetTime],
];

/// Returns milliseconds since 1970, or `None` if the file has no valid time. A time without a UTC
/// offset is taken as UTC.
pub fn read_capture_time_ms(path: &Path) -> Option<i64> {
    let mut file = BufReader::new(File::open(path).ok()?);
    // Cameras write malformed fields, which must not hide the time.
    let exif = exif::Reader::new().continue_on_error(true).read_from_container(&mut file);
    let exif = exif.or_else(|error| error.distill_partial_result(drop)).ok()?;
    TIME_TAGS.into_iter().find_map(|tags| parse_time_ms(&exif, tags))
}

fn parse_time_ms(exif: &Exif, tags: [Tag; 3]) -> Option<i64> {
    let [time, fraction, offset] = tags.map(|tag| match &exif.get_field(tag, In::PRIMARY)?.value {
        Value::Ascii(strings) => strings.first(),
        _ => None,
    });
    let mut time = DateTime::from_ascii(time?).ok()?;
    // If either is malformed, it stays unset.
    let _ = fraction.map(|fraction| time.parse_subsec(fraction));
    let _ = offset.map(|offset| time.parse_offset(offset));
    // A camera whose clock is not set writes zeros.
    if !(1..=12).contains(&time.month) || time.day == 0 {
        return None;
    }
    let day = count_days_since_1970(time.year.into(), time.month.into(), time.day.into());
    let minute = (24 * day + i64::from(time.hour)) * 60 + i64::from(time.minute)
        - i64::from(time.offset.unwrap_or(0));
    let millisecond = time.nanosecond.unwrap_or(0) / 1_000_000;
    Some((60 * minute + i64::from(time.second)) * 1000 + i64::from(millisecond))
}

fn count_days_since_1970(year: i64, month: i64, day: i64) -> i64 {
    // Years start in March here, so that a leap day is a year's last.
    let (year, month_index) = (year - i64::from(month < 3), (month + 9) % 12);
    let leap_day_count = year / 4 - year / 100 + year / 400;
    365 * year + leap_day_count + (153 * month_index + 2) / 5 + day - 719_469
}

#[test]
fn days_follow_the_gregorian_calendar() {
    for ([year, month, day], expected) in [
        ([1970, 1, 1], 0),
        ([2000, 2, 29], 11_016),
        ([2000, 3, 1], 11_017),
        ([2026, 12, 31], 20_818),
        ([2100, 3, 1], 47_541),
    ] {
        assert_eq!(count_days_since_1970(year, month, day), expected);
    }
}
