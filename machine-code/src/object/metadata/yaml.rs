//! A note as the YAML of an `.amdgpu_metadata` block.

use std::fmt::{self, Display};

use rmpv::ValueRef;

/// The YAML of a note that [`write`](super::write()) made.
pub fn yaml(note: Vec<u8>) -> impl Display {
    fmt::from_fn(move |f| {
        let note = rmpv::decode::read_value_ref(&mut &note[..]).expect("our own note parses");
        write_yaml(f, &note, "", 0)
    })
}

/// Writes a map's entries one to a line. The first line continues whatever has been written.
fn write_yaml(
    f: &mut fmt::Formatter<'_>,
    value: &ValueRef,
    key: &str,
    indent: usize,
) -> fmt::Result {
    match value {
        ValueRef::Map(entries) => {
            entries.iter().enumerate().try_for_each(|(index, (key, value))| {
                let key = super::read::text(key).unwrap_or_default();
                if index > 0 {
                    write!(f, "\n{:indent$}", "")?;
                }
                write!(f, "{key}:")?;
                write_yaml(f, value, key, indent + 2)
            })
        }
        ValueRef::Array(elements) if elements.is_empty() => f.write_str(" []"),
        ValueRef::Array(elements) => elements.iter().try_for_each(|element| {
            write!(
                f,
                "\n{:indent$}-{}",
                "",
                if matches!(element, ValueRef::Map(_)) { " " } else { "" }
            )?;
            write_yaml(f, element, key, indent + 2)
        }),
        ValueRef::String(text) => {
            // Without the tag, LLVM reads a name such as "1" or "true" as a number or a boolean.
            f.write_str(if matches!(key, ".name" | super::PRINTF) { " !str \"" } else { " \"" })?;
            for character in text.as_str().unwrap_or_default().chars() {
                match character {
                    '0'..='9' | 'a'..='z' | 'A'..='Z' | '_' | '.' | '-' | '+' | ':' => {
                        write!(f, "{character}")?
                    }
                    _ => write!(f, "\\U{:08x}", u32::from(character))?,
                }
            }
            f.write_str("\"")
        }
        scalar => write!(f, " {scalar}"),
    }
}
