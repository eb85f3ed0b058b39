//! Localised text: nested keys and bracket commands expanded, then colours and icons read.

use hashbrown::HashMap;
use hoi4d_rules::Kind;
use hoi4d_syntax::localisation::{Markup, markup};
use hoi4d_syntax::{Node, Span, Token};

use crate::art::defining_block;
use crate::{Art, Colour};

/// Keys may nest in a ring or fan out without end, so expansion has a depth and a budget.
const MAX_NESTING: usize = 8;
const MAX_LOOKUPS: usize = 200;

/// The commonest colours of the base game's `core.gfx`, roughly, for when it is absent.
const USUAL_COLOURS: [(char, u32); 9] = [
    ('Y', 0xffbd00),
    ('H', 0xffbd00),
    ('R', 0xff3232),
    ('G', 0x009f03),
    ('B', 0x5170f3),
    ('O', 0xff7019),
    ('C', 0x23ceff),
    ('L', 0xc3b091),
    ('g', 0xb0b0b0),
];

/// What text is made of once it has been expanded.
pub(crate) enum Piece {
    Letter(char),
    /// `§Y`, or with no letter, `§!`.
    Colour(Option<char>),
    /// A sprite and its frame.
    Icon(String, u32),
    /// `@TAG`.
    Flag(String),
}

/// Answers what stands in brackets, such as `?my_variable` or `ROOT.GetName`, with more text.
pub(crate) type Commands<'a> = &'a dyn Fn(&str) -> Option<String>;

impl Art<'_> {
    /// A key's text with nested keys expanded. `§` colours and `£` icons stay; see [`plain`].
    pub fn text(&self, key: &str) -> Option<String> {
        self.text_with(key, &|_| None)
    }

    /// The same with answers for bracket commands. One that `commands` leaves open becomes a
    /// country's name or a scripted text's default where it can, and otherwise stays as written.
    pub fn text_with(&self, key: &str, commands: Commands<'_>) -> Option<String> {
        let written = self.written(key);
        if written.is_none() {
            self.report_missing("localisation", key, None);
        }
        Some(self.expand(&written?, commands))
    }

    /// One line without markup, or the key itself if it has no text, as in the game.
    pub fn title(&self, key: &str) -> String {
        self.text(key).map_or(key.into(), |text| plain(&text).replace('\n', " ").trim().into())
    }

    /// Expands text that is written in place of a key.
    pub fn expand(&self, text: &str, commands: Commands<'_>) -> String {
        self.expanded(text, commands, 0, &mut { MAX_LOOKUPS })
    }

    fn written(&self, key: &str) -> Option<String> {
        self.snapshot.text(key, self.language).ok().flatten()
    }

    fn expanded(
        &self,
        text: &str,
        commands: Commands<'_>,
        depth: usize,
        fuel: &mut usize,
    ) -> String {
        let (mut out, mut done) = (String::new(), 0);
        for (found, span) in markup(token(text)) {
            if depth == MAX_NESTING || *fuel == 0 {
                break;
            }
            *fuel -= 1;
            let inner = match found {
                Markup::Nested(key) if key.bytes.is_empty() => Some("$".into()),
                Markup::Nested(key) => self.written(&key.text()),
                Markup::Command(it) => commands(&it.text()).or_else(|| self.command(&it.text())),
                Markup::Icon(_) => None,
            };
            if let Some(inner) = inner {
                out += &text[done..span.start as usize];
                out += &self.expanded(&inner, commands, depth + 1, fuel);
                done = span.end as usize;
            }
        }
        out + &text[done..]
    }

    /// What a command gives when nothing is known of the game's state.
    fn command(&self, command: &str) -> Option<String> {
        let (scope, name) = command.rsplit_once('.').unwrap_or(("", command));
        if self.snapshot.is_defined(Kind::COUNTRY_TAG, scope) {
            let name = name.to_ascii_lowercase();
            let suffix = match name.trim_end_matches("cap").trim_end_matches("withflag") {
                "getname" => Some(""),
                "getnamedef" => Some("_DEF"),
                "getadjective" => Some("_ADJ"),
                _ => None,
            };
            if let Some(suffix) = suffix {
                return self.written(&format!("{scope}{suffix}")).or_else(|| self.written(scope));
            }
        }
        let script = self.definition(Kind::SCRIPTED_LOCALISATION, name)?;
        let is_default = |text: &Node<'_>| {
            let mut conditions = text.all("trigger").flat_map(Node::children);
            conditions.all(|it| it.key_is("always") && it.scalar().is_some_and(|it| it.is("yes")))
        };
        let texts = || defining_block(&script).all("text");
        let key =
            texts().find(is_default).or_else(|| texts().last())?.text_of("localization_key")?;
        Some(self.written(&key).unwrap_or(key.into()))
    }

    /// The colour of `§` and a letter, for fonts that do not set their own.
    pub(crate) fn text_colour(&self, letter: char) -> Option<Colour> {
        let colours = self.text_colours.get_or_init(|| {
            let mut colours: HashMap<_, _> =
                USUAL_COLOURS.iter().map(|&(letter, rgb)| (letter, Colour::hex(rgb))).collect();
            let files = self.snapshot.files_under("interface").filter(|file| {
                file.path().has_extension("gfx")
                    && (file.definitions().len() == 0
                        || file.definitions().any(|it| it.kind() == Kind::FONT))
            });
            for script in files.filter_map(|file| file.script().ok()) {
                let blocks = script.root().all("bitmapfonts").flat_map(|it| it.all("textcolors"));
                colours.extend(blocks.flat_map(colours_in));
            }
            colours
        });
        colours.get(&letter).copied()
    }
}

/// Expanded text without its colours and icons.
pub fn plain(text: &str) -> String {
    let letter = |piece| if let Piece::Letter(letter) = piece { Some(letter) } else { None };
    pieces(text).into_iter().filter_map(letter).collect()
}

pub(crate) fn pieces(text: &str) -> Vec<Piece> {
    let mut icons = markup(token(text))
        .filter_map(|(found, span)| match found {
            Markup::Icon(name) => Some((name, span)),
            _ => None,
        })
        .peekable();
    let (mut pieces, mut letters) = (Vec::new(), text.char_indices().peekable());
    while let Some((at, letter)) = letters.next() {
        while icons.next_if(|(_, span)| (span.start as usize) < at).is_some() {}
        if let Some((name, span)) = icons.next_if(|(_, span)| span.start as usize == at) {
            let frame = text[name.span.end as usize..span.end as usize].trim_matches(['|', '£']);
            let name = format!("GFX_{}", name.text().trim_start_matches("GFX_"));
            pieces.push(Piece::Icon(name, frame.parse().unwrap_or(1)));
            while letters.next_if(|&(at, _)| at < span.end as usize).is_some() {}
            continue;
        }
        if let Some(tag) = text[at..].strip_prefix('@').and_then(tag_at_start) {
            pieces.push(Piece::Flag(tag.into()));
            letters.nth(tag.len() - 1);
            continue;
        }
        pieces.push(match letter {
            '§' => Piece::Colour(letters.next().map(|(_, it)| it).filter(|&it| it != '!')),
            '\\' => match letters.next_if(|&(_, it)| matches!(it, 'n' | '"' | '\\' | '%')) {
                Some((_, 'n')) => Piece::Letter('\n'),
                escaped => Piece::Letter(escaped.map_or('\\', |(_, it)| it)),
            },
            _ => Piece::Letter(letter),
        });
    }
    pieces
}

fn tag_at_start(text: &str) -> Option<&str> {
    let word = text.split(|it: char| !it.is_ascii_alphanumeric() && it != '_').next()?;
    let is_tag = word.len() == 3 && word.starts_with(|it: char| it.is_ascii_uppercase());
    (is_tag && !word.contains(|it: char| it.is_ascii_lowercase())).then_some(word)
}

/// The entries of a `textcolors` block.
pub(crate) fn colours_in(block: Node<'_>) -> impl Iterator<Item = (char, Colour)> {
    block.children().filter_map(|entry| {
        let mut parts = entry.items().filter_map(Token::number).map(|part| part as u8);
        let colour = Colour([parts.next()?, parts.next()?, parts.next()?, 255]);
        Some((entry.key()?.text().chars().next()?, colour))
    })
}

fn token(text: &str) -> Token<'_> {
    Token { bytes: text.as_bytes(), span: Span::new(0, text.len()), quoted: false }
}
