//! Where in its file an object stands, and on which line one of its fields does.

use std::fmt;
use std::rc::Rc;

use serde_saphyr::granit_parser::{Event, Parser};

#[derive(Debug)]
pub struct File {
    pub name: String,
    pub text: String,
}

#[derive(Debug)]
pub struct Place {
    pub file: Rc<File>,
    /// Where the document begins.
    pub line: usize,
    /// The way through its lists, such as ` items[2] items[0]`.
    pub items: String,
}

impl Place {
    pub fn item(&self, list: &str, index: usize) -> Self {
        let items = format!("{} {list}[{index}]", self.items);
        Self { file: Rc::clone(&self.file), line: self.line, items }
    }

    /// `FILE:LINE` of a field, or of its nearest ancestor that is written out. This reads the
    /// document again, so it is for errors only.
    pub fn of_field(&self, field: &str) -> String {
        format!("{}:{}", self.file.name, self.line_of_field(field))
    }

    pub fn line_of_field(&self, field: &str) -> usize {
        let text = &self.file.text;
        let above = text.split_inclusive('\n').take(self.line.saturating_sub(1));
        let document = text.get(above.map(str::len).sum()..).unwrap_or_default();
        let path = format!("{}.{field}", self.items.replace(' ', "."));
        self.line + line_of(&path, document) - 1
    }
}

impl fmt::Display for Place {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}{}", self.file.name, self.line, self.items)
    }
}

/// What the search needs to know of a parser's event.
enum Token {
    Map,
    List,
    End,
    /// A scalar, or an alias, which has no text.
    Leaf(String),
}

/// Each token, with its line.
type Tokens<'a> = dyn Iterator<Item = (Token, usize)> + 'a;

/// JSON is read as the YAML that it also is.
fn line_of(mut path: &str, document: &str) -> usize {
    let events = Parser::new_from_str(document).map_while(Result::ok);
    let mut tokens = events.filter_map(|(event, span)| {
        let token = match event {
            Event::MappingStart { .. } => Token::Map,
            Event::SequenceStart { .. } => Token::List,
            Event::MappingEnd { .. } | Event::SequenceEnd { .. } => Token::End,
            Event::Scalar { value: text, .. } => Token::Leaf(text.into_owned()),
            Event::Alias { .. } => Token::Leaf(String::new()),
            _ => return None,
        };
        Some((token, span.start.line()))
    });
    let (mut node, mut line) = (tokens.next().map(|(token, _)| token), 1);
    loop {
        let step = match node {
            Some(Token::Map) => find_field(path.trim_start_matches('.'), &mut tokens),
            Some(Token::List) => find_item(path.trim_start_matches('.'), &mut tokens),
            _ => None,
        };
        let Some((inner, inner_line, rest)) = step else { return line };
        (node, line, path) = (Some(inner), inner_line, rest);
    }
}

/// The value under the key with which a path begins, the key's line, and the rest of the path.
fn find_field<'a>(path: &'a str, tokens: &mut Tokens) -> Option<(Token, usize, &'a str)> {
    loop {
        let (Token::Leaf(key), line) = tokens.next()? else { return None };
        let (value, _) = tokens.next()?;
        let rest = path.strip_prefix(&key).or_else(|| path.strip_prefix(&format!("[{key:?}]")));
        match rest.filter(|rest| rest.is_empty() || rest.starts_with(['.', '['])) {
            Some(rest) if !key.is_empty() => return Some((value, line, rest)),
            _ => skip(value, tokens)?,
        }
    }
}

fn find_item<'a>(path: &'a str, tokens: &mut Tokens) -> Option<(Token, usize, &'a str)> {
    let (index, rest) = path.strip_prefix('[')?.split_once(']')?;
    for _ in 0..index.parse::<usize>().ok()? {
        skip(tokens.next()?.0, tokens)?;
    }
    let (item, line) = tokens.next().filter(|(item, _)| !matches!(item, Token::End))?;
    Some((item, line, rest))
}

/// Passes over the node that begins with this token; `None` if none does.
fn skip(mut token: Token, tokens: &mut Tokens) -> Option<()> {
    let mut depth = 0_usize;
    loop {
        match token {
            Token::Map | Token::List => depth += 1,
            Token::End => depth = depth.checked_sub(1)?,
            Token::Leaf(_) => {}
        }
        if depth == 0 {
            return Some(());
        }
        token = tokens.next()?.0;
    }
}
