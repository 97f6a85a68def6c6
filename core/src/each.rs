/// `[0, 1, 2].map(|i| ..)`, written out. At `opt-level = "s"` the method stays a loop, whose indices
/// then keep their checks: that is slow, and links a panic.
macro_rules! each {
    ([$($value:expr),+], |$name:ident| $body:expr) => {
        [$({
            let $name = $value;
            $body
        }),+]
    };
}
