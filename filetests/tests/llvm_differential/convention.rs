//! Lets LLVM 22's code for hawaii be called as ours is.
//!
//! There LLVM 22 gives each 16-bit float, and each element of a 16-bit vector, a register of its
//! own, and passes floats as f32. halfwave and LLVM 24 pack their bits, as on later targets. So
//! LLVM 22 gets a function that takes and returns those bits as integers.

use std::fmt::Write;

use crate::source::Definition;
use crate::syntax::{Type, code, items};

/// The type that `text` starts with and its size in bits, if LLVM 22 would not pack it.
fn unpacked_type(text: &str) -> Option<(Type<'_>, u32)> {
    let is_pointer = text.contains('*');
    let (ty, _) = Type::take(text).filter(|_| !is_pointer)?;
    let is_unpacked = matches!((ty.element, ty.lanes), ("half" | "bfloat", _) | ("i16", Some(_)));
    is_unpacked.then(|| (ty, 16 * ty.lanes.unwrap_or(1)))
}

/// The function with packed arguments and results, if it has any that need packing.
pub fn packed(function: &Definition) -> Option<String> {
    let (header, body) = function.text.split_once('\n')?;
    let (before, after) = header.split_once(&format!(" @{}(", function.name))?;
    let (params, attributes) = after.rsplit_once(')')?;
    // The result's type starts at its bracket, or else is the last word.
    let start = before.find(['<', '{']).or_else(|| Some(before.rfind(' ')? + 1))?;
    let (linkage, result) = before.split_at(start);
    let fields = items(result.trim_matches(['{', '}']));
    let has_unpacked = |types: &[&str]| types.iter().any(|ty| unpacked_type(ty).is_some());
    if linkage.contains("amdgpu_kernel") || !has_unpacked(&fields) && !has_unpacked(&items(params))
    {
        return None;
    }
    let mut unpacking = String::new();
    let params: Vec<_> = items(params).iter().map(|it| pack_param(it, &mut unpacking)).collect();
    let results = Results { ty: result, fields, of_shader: function.is_shader() };
    let (name, params) = (&function.name, params.join(", "));
    let mut text = format!("{linkage}{} @{name}({params}){attributes}\n", results.packed_type());
    for (number, line) in body.lines().enumerate() {
        let code = code(line);
        if !code.is_empty() && !code.ends_with(':') {
            text += &std::mem::take(&mut unpacking);
        }
        match code.strip_prefix("ret ").filter(|_| has_unpacked(&results.fields)) {
            Some(value) => results.pack(value, number, &mut text),
            None => writeln!(text, "{line}").unwrap(),
        }
    }
    Some(text)
}

/// The new parameter. Adds what makes the old one of it to `unpacking`.
fn pack_param(param: &str, unpacking: &mut String) -> String {
    let Some((ty, bits)) = unpacked_type(param) else { return param.to_owned() };
    let name = param.rsplit(' ').next().unwrap_or_default();
    writeln!(unpacking, "  {name} = bitcast i{bits} {name}.bits to {ty}").unwrap();
    format!("i{bits} {}{name}.bits", if param.contains(" inreg ") { "inreg " } else { "" })
}

struct Results<'a> {
    ty: &'a str,
    /// Those of a structure, or else the type itself.
    fields: Vec<&'a str>,
    of_shader: bool,
}

impl Results<'_> {
    fn packed_field(&self, field: &str) -> String {
        match unpacked_type(field) {
            // A shader returns integers in scalar registers, and floats in vector ones.
            Some(_) if self.of_shader && field == "half" => "float".to_owned(),
            Some((_, bits)) => format!("i{bits}"),
            None => field.to_owned(),
        }
    }

    fn packed_type(&self) -> String {
        let fields: Vec<_> = self.fields.iter().map(|field| self.packed_field(field)).collect();
        if self.ty.starts_with('{') {
            format!("{{ {} }}", fields.join(", "))
        } else {
            fields.concat()
        }
    }

    /// Adds the code that returns `value`, which has its type, with names that hold `number`.
    fn pack(&self, value: &str, number: usize, text: &mut String) {
        let mut count = 0;
        let mut define = |expression: String, ty: &str| {
            count += 1;
            writeln!(text, "  %packing.{number}.{count} = {expression}").unwrap();
            format!("{ty} %packing.{number}.{count}")
        };
        let (packed_type, is_structure) = (self.packed_type(), self.ty.starts_with('{'));
        let mut packed = format!("{packed_type} poison");
        for (index, &ty) in self.fields.iter().enumerate() {
            let mut field = match is_structure {
                true => define(format!("extractvalue {value}, {index}"), ty),
                false => value.to_owned(),
            };
            if let Some((_, bits)) = unpacked_type(ty) {
                field = define(format!("bitcast {field} to i{bits}"), &format!("i{bits}"));
                if self.packed_field(ty) == "float" {
                    field = define(format!("zext {field} to i32"), "i32");
                    field = define(format!("bitcast {field} to float"), "float");
                }
            }
            packed = match is_structure {
                true => define(format!("insertvalue {packed}, {field}, {index}"), &packed_type),
                false => field,
            };
        }
        writeln!(text, "  ret {packed}").unwrap();
    }
}
