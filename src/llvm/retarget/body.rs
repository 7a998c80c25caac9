//! Writing the body of a built-in as IR text.

use std::collections::BTreeSet;
use std::fmt;

use crate::target::Hardware;

/// Each function that a body calls, by its name and as it is declared.
pub type Declarations = BTreeSet<(String, String)>;

#[derive(Clone)]
pub struct Term {
    pub ty: String,
    pub text: String,
}

impl fmt::Display for Term {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} {}", self.ty, self.text)
    }
}

/// The length of a vector type, if it is one, and its element.
pub fn split(ty: &str) -> (Option<u32>, &str) {
    let vector = ty.strip_prefix('<').and_then(|rest| rest.strip_suffix('>')?.split_once(" x "));
    vector.map_or((None, ty), |(length, element)| (length.parse().ok(), element))
}

/// A type of the same shape as `ty`, with other elements.
pub fn shaped(ty: &str, element: &str) -> String {
    split(ty).0.map_or(element.to_owned(), |length| format!("<{length} x {element}>"))
}

pub fn is_float(ty: &str) -> bool {
    matches!(split(ty).1, "half" | "float" | "double")
}

/// Of an element.
pub fn bits(ty: &str) -> u32 {
    match split(ty).1 {
        "half" => 16,
        "float" => 32,
        other => other.strip_prefix('i').and_then(|bits| bits.parse().ok()).unwrap_or(64),
    }
}

pub fn constant(ty: &str, number: f64) -> Term {
    let element = split(ty).1;
    // A literal must be exact in its type. These are all that a half's 11 bits can hold.
    let rounded = match element {
        "half" => number.to_bits() & !0 << 42,
        "float" => f64::from(number as f32).to_bits(),
        _ => number.to_bits(),
    };
    let text = if is_float(ty) { format!("0x{rounded:016X}") } else { (number as i64).to_string() };
    Term {
        ty: ty.to_owned(),
        text: if element == ty { text } else { format!("splat ({element} {text})") },
    }
}

pub struct Body<'d> {
    pub hardware: Hardware,
    pub result: String,
    pub parameters: Vec<Term>,
    pub is_signed: bool,
    pub lines: Vec<String>,
    pub declarations: &'d mut Declarations,
}

impl Body<'_> {
    pub fn parameter(&self, index: usize) -> Option<Term> {
        self.parameters.get(index).cloned()
    }

    pub fn emit(&mut self, ty: &str, instruction: String) -> Term {
        let text = format!("%t{}", self.lines.len());
        self.lines.push(if ty == "void" { instruction } else { format!("{text} = {instruction}") });
        Term { ty: ty.to_owned(), text }
    }

    /// LLVM's own overloaded intrinsics need no declaration.
    pub fn call(&mut self, ty: &str, name: &str, arguments: &[Term]) -> Term {
        let list = |of: fn(&Term) -> String| Vec::from_iter(arguments.iter().map(of)).join(", ");
        if name.starts_with("llvm.nvvm") || !name.starts_with("llvm.") {
            let pure =
                if name.starts_with("llvm.") { "" } else { " nounwind willreturn memory(none)" };
            self.declarations.insert((
                name.to_owned(),
                format!("declare {ty} @{name}({}){pure}", list(|term| term.ty.clone())),
            ));
        }
        self.emit(ty, format!("call {ty} @{name}({})", list(Term::to_string)))
    }

    pub fn cast(&mut self, opcode: &str, value: &Term, ty: &str) -> Term {
        if value.ty == ty {
            value.clone()
        } else {
            self.emit(ty, format!("{opcode} {value} to {ty}"))
        }
    }

    /// To more or fewer bits of the same kind.
    pub fn resize(&mut self, value: &Term, ty: &str, is_signed: bool) -> Term {
        let opcodes = if is_float(ty) {
            ["fptrunc", "fpext"]
        } else {
            ["trunc", if is_signed { "sext" } else { "zext" }]
        };
        self.cast(opcodes[usize::from(bits(ty) > bits(&value.ty))], value, ty)
    }

    pub fn element(&mut self, value: &Term, index: u32) -> Term {
        match split(&value.ty) {
            (Some(_), element) => {
                self.emit(element, format!("extractelement {value}, i32 {index}"))
            }
            (None, _) => value.clone(),
        }
    }

    /// A value of type `ty` whose elements `make` gives.
    pub fn each(
        &mut self,
        ty: &str,
        mut make: impl FnMut(&mut Self, u32) -> Option<Term>,
    ) -> Option<Term> {
        let Some(length) = split(ty).0 else { return make(self, 0) };
        (0..length).try_fold(
            Term { ty: ty.to_owned(), text: "poison".to_owned() },
            |vector, index| {
                let element = make(self, index)?;
                Some(self.emit(ty, format!("insertelement {vector}, {element}, i32 {index}")))
            },
        )
    }

    /// A formula such as `fmul(a, @sqrt(b))`, over `inputs` from `a`. Numbers have the type of `a`.
    /// `S` in a name is `s` or `u`, as the call is signed or not, and `@` starts an intrinsic.
    pub fn formula(&mut self, text: &str, inputs: &[Term]) -> Option<Term> {
        let spaced = text
            .replace('S', if self.is_signed { "s" } else { "u" })
            .replace('(', " ( ")
            .replace(')', " ) ");
        self.term(&mut spaced.split([' ', ',']).filter(|word| !word.is_empty()).peekable(), inputs)
    }

    fn term<'t>(
        &mut self,
        words: &mut std::iter::Peekable<impl Iterator<Item = &'t str>>,
        inputs: &[Term],
    ) -> Option<Term> {
        let word = words.next()?;
        if words.next_if_eq(&"(").is_none() {
            return match (word.as_bytes(), word.parse()) {
                (_, Ok(number)) => Some(constant(&inputs.first()?.ty, number)),
                (&[letter], _) => inputs.get(usize::from(letter - b'a')).cloned(),
                (b"false", _) => Some(constant("i1", 0.0)),
                _ => self.register(word),
            };
        }
        let mut operands = Vec::new();
        while words.next_if_eq(&")").is_none() {
            operands.push(self.term(words, inputs)?);
        }
        let ty = &operands.first()?.ty.clone();
        Some(match (word, &operands[..]) {
            ("select", [test, a, b]) => self.emit(&a.ty, format!("select {test}, {a}, {b}")),
            ("widen", [a]) => {
                self.resize(a, &shaped(ty, &format!("i{}", 2 * bits(ty))), self.is_signed)
            }
            ("lower", [a]) => self.resize(a, &shaped(ty, &format!("i{}", bits(ty) / 2)), false),
            ("bits", [a]) => self.cast("bitcast", a, &shaped(ty, &format!("i{}", bits(ty)))),
            ("float", [a]) => self.cast("bitcast", a, &inputs.first()?.ty),
            ("upper", [a]) => {
                let shifted = self
                    .emit(ty, format!("lshr {a}, {}", constant(ty, f64::from(bits(ty) / 2)).text));
                self.resize(&shifted, &shaped(ty, &format!("i{}", bits(ty) / 2)), false)
            }
            ("sum", [a]) => (1..split(ty).0.unwrap_or(1)).fold(self.element(a, 0), |sum, index| {
                let next = self.element(a, index);
                self.emit(&next.ty, format!("fadd {sum}, {}", next.text))
            }),
            ("spread", [a]) => self.each(&inputs.first()?.ty, |_, _| Some(a.clone()))?,
            ("exp2" | "log2" | "sin" | "cos", [a]) => self.approximate(word, a)?,
            _ if word.starts_with('@') => self.call(ty, &format!("llvm.{}", &word[1..]), &operands),
            (_, [a, b]) if word.contains("cmp_") => {
                self.emit(&shaped(ty, "i1"), format!("{} {a}, {}", word.replace('_', " "), b.text))
            }
            (_, [a, b]) => self.emit(ty, format!("{word} {a}, {}", b.text)),
            _ => return None,
        })
    }
}
