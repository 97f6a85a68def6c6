//! Identifies the frame that a result belongs to.

use std::fmt;
use std::path::Path;

use salient::io::escape_path;
use serde_json::{Value, json};

#[derive(Clone, Copy)]
pub struct Origin<'a> {
    pub path: &'a Path,
    /// The frame's index in its video or sequence, from 0.
    pub frame: Option<usize>,
}

impl Origin<'_> {
    /// Returns a JSON object of `file`, any `frame`, and `fields`.
    pub fn to_json(self, fields: Value) -> Value {
        let mut line = json!({ "file": self.path.to_string_lossy() });
        if let Some(frame) = self.frame {
            line["frame"] = frame.into();
        }
        if let (Value::Object(line), Value::Object(fields)) = (&mut line, fields) {
            line.extend(fields);
        }
        line
    }
}

impl fmt::Display for Origin<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&escape_path(self.path))?;
        self.frame.iter().try_for_each(|frame| write!(f, " #{frame}"))
    }
}
