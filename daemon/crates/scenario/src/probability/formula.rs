//! The formulas of a pool manifest, such as `floor(state.count / 3)` or `selected.id == raid`.
//! Truth is 1 or 0, and every name is a slot of the pool's state.

const MAX_LENGTH: usize = 1_000;

type Operation = (&'static str, fn(f64, f64) -> f64);

fn truth(holds: bool) -> f64 {
    f64::from(u8::from(holds))
}

const OR: fn(f64, f64) -> f64 = |a, b| truth(a != 0.0 || b != 0.0);
const AND: fn(f64, f64) -> f64 = |a, b| truth(a != 0.0 && b != 0.0);

/// From the loosest to the tightest.
const LEVELS: [&[Operation]; 5] = [
    &[("or", OR), ("||", OR)],
    &[("and", AND), ("&&", AND)],
    &[
        ("==", |a, b| truth(a == b)),
        ("!=", |a, b| truth(a != b)),
        ("<=", |a, b| truth(a <= b)),
        (">=", |a, b| truth(a >= b)),
        ("<", |a, b| truth(a < b)),
        (">", |a, b| truth(a > b)),
    ],
    &[("+", |a, b| a + b), ("-", |a, b| a - b)],
    &[("*", |a, b| a * b), ("/", |a, b| a / b), ("%", |a, b| a % b)],
];

/// A lone operand is given twice.
const FUNCTIONS: [Operation; 6] = [
    ("floor", |a, _| a.floor()),
    ("ceil", |a, _| a.ceil()),
    ("round", |a, _| a.round()),
    ("abs", |a, _| a.abs()),
    ("min", f64::min),
    ("max", f64::max),
];

pub(crate) enum Formula {
    Number(f64),
    Slot(usize),
    Call(fn(f64, f64) -> f64, Vec<Formula>),
}

/// Resolves a name. Its second argument says that an unknown one is a word to compare with.
pub(crate) type Names<'n> = dyn FnMut(&str, bool) -> Result<Formula, String> + 'n;

struct Parser<'t, 'n> {
    rest: &'t str,
    names: &'t mut Names<'n>,
}

impl Formula {
    pub(crate) fn parse(text: &str, names: &mut Names<'_>) -> Result<Formula, String> {
        if text.len() > MAX_LENGTH || text.matches(['(', '-', '!']).count() > 100 {
            return Err("is too long".into());
        }
        let mut parser = Parser { rest: text, names };
        let formula = parser.level(0, false)?;
        match parser.rest.trim() {
            "" => Ok(formula),
            rest => Err(format!("cannot be read from `{rest}`")),
        }
    }

    pub(crate) fn value(&self, slots: &[f64]) -> f64 {
        match self {
            Formula::Number(number) => *number,
            Formula::Slot(slot) => slots[*slot],
            Formula::Call(operation, operands) => {
                match (operands[0].value(slots), &operands[1..]) {
                    (only, []) => operation(only, only),
                    (first, rest) => rest.iter().map(|it| it.value(slots)).fold(first, operation),
                }
            }
        }
    }
}

fn is_name(letter: char) -> bool {
    letter.is_alphanumeric() || matches!(letter, '_' | '.')
}

impl Parser<'_, '_> {
    fn take(&mut self, words: &[&'static str]) -> Option<&'static str> {
        let rest = self.rest.trim_start();
        let fits = |word: &&str| {
            rest.strip_prefix(word)
                .is_some_and(|after| !(word.starts_with(is_name) && after.starts_with(is_name)))
        };
        let word = words.iter().copied().find(fits)?;
        self.rest = &rest[word.len()..];
        Some(word)
    }

    fn operation(&mut self, all: &[Operation]) -> Option<Operation> {
        all.iter().copied().find(|it| self.take(&[it.0]).is_some())
    }

    fn level(&mut self, level: usize, is_compared: bool) -> Result<Formula, String> {
        let Some(operators) = LEVELS.get(level) else { return self.atom(is_compared) };
        if level == 2 && self.take(&["not", "!"]).is_some() {
            return Ok(Formula::Call(|a, _| truth(a == 0.0), vec![self.level(level, false)?]));
        }
        let mut left = self.level(level + 1, is_compared)?;
        while let Some((operator, operation)) = self.operation(operators) {
            left = Formula::Call(
                operation,
                vec![left, self.level(level + 1, matches!(operator, "==" | "!="))?],
            );
        }
        Ok(left)
    }

    fn atom(&mut self, is_compared: bool) -> Result<Formula, String> {
        if self.take(&["-"]).is_some() {
            return Ok(Formula::Call(|a, _| -a, vec![self.atom(false)?]));
        }
        let function = self.operation(&FUNCTIONS).map(|it| it.1);
        if self.take(&["("]).is_some() {
            let mut operands = vec![self.level(0, false)?];
            while self.take(&[","]).is_some() {
                operands.push(self.level(0, false)?);
            }
            self.take(&[")"]).ok_or("lacks a `)`")?;
            return Ok(Formula::Call(function.unwrap_or(f64::max), operands));
        }
        self.take(&["'", "\""]);
        let rest = self.rest.trim_start();
        let (word, rest) = rest.split_at(rest.find(|it| !is_name(it)).unwrap_or(rest.len()));
        self.rest = rest;
        self.take(&["'", "\""]);
        match (word, word.parse::<f64>()) {
            ("", _) => Err(format!("lacks a value before `{rest}`")),
            ("true" | "false", _) => Ok(Formula::Number(truth(word == "true"))),
            (_, Ok(number)) if number.is_finite() => Ok(Formula::Number(number)),
            _ => (self.names)(word, is_compared),
        }
    }
}
