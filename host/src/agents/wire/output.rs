//! A tool's output as text, and the same with some of that text hidden.

use std::borrow::Cow;
use std::collections::BTreeSet;

use serde_json::value::RawValue;

use crate::agents::Event;
use crate::model::{Answer, Verdict};
use crate::util::hiding::Hider;
use crate::util::json::{self, Object};

/// The keys whose values tell an agent what shape the output has. Claude Code sends the original if that is spoilt.
const SHAPE_KEYS: [&str; 5] = ["type", "mode", "mimeType", "resultType", "result_type"];

/// Each agent wraps the output in JSON of its own, so this is every text in that, each on its own lines.
pub fn text(event: &Event) -> Option<String> {
    Some(texts_in(as_json(event)?).join("\n"))
}

/// Those of `texts` that stand in the output. One that runs over the end of one of its strings is taken line by line.
pub fn find(event: &Event, texts: Vec<String>) -> Vec<String> {
    let strings = as_json(event).map(texts_in).unwrap_or_default();
    let (mut found, others) = split_by_presence(texts, &strings);
    let lines = others
        .iter()
        .filter(|text| text.contains('\n'))
        .flat_map(|text| text.lines());
    found.extend(split_by_presence(lines.map(String::from).collect(), &strings).0);
    found
}

/// The output in its own shape, if the answer hides any of it.
pub fn edited(event: &Event, answer: &Answer) -> Option<Box<RawValue>> {
    let output = event.output.as_deref().filter(|_| !answer.hidden.is_empty())?;
    let hider = Hider::new(&answer.hidden);
    let mut edited = String::new();
    let mut position = 0;
    for string in json::strings(output).filter(is_content) {
        if let Cow::Owned(shown) = hider.hide(&string.text) {
            edited += &output[position..string.span.start];
            edited += &serde_json::to_string(&shown).ok()?;
            position = string.span.end;
        }
    }
    RawValue::from_string(edited + &output[position..]).ok()
}

/// For an agent that takes one text in the output's place. The first of `pointers` that is there leads to what its
/// model would have got.
pub fn edited_text(event: &Event, answer: &Answer, pointers: &[&str]) -> Option<String> {
    let output = event.output.as_deref().filter(|_| !answer.hidden.is_empty())?;
    let for_model = pointers.iter().find_map(|pointer| json::pointer(output, pointer));
    Some(
        Hider::new(&answer.hidden)
            .hide(&texts_in(for_model.unwrap_or(output)).join("\n"))
            .into(),
    )
}

/// For an agent that can replace an output only by refusing it: the answer with the edited text as its reason.
pub fn as_refusal(event: &Event, answer: &Answer, pointers: &[&str]) -> Answer {
    let mut answer = answer.clone();
    if let Some(text) = edited_text(event, &answer, pointers) {
        answer.hidden.clear();
        answer.verdict = Verdict::Deny(match &answer.verdict {
            Verdict::Deny(reason) => format!("{text}\n\n{reason}"),
            _ => introduced(&text),
        });
    }
    answer
}

/// An output that reaches the model as a refusal has to say that the tool ran all the same.
pub fn introduced(text: &str) -> String {
    format!("The tool has run, and this is its output:\n{text}")
}

/// A tool that has failed has only an `error`.
fn as_json(event: &Event) -> Option<&str> {
    event.output.as_deref().or_else(|| Object::of(&event.raw).raw("error"))
}

fn texts_in(json: &str) -> Vec<String> {
    json::strings(json)
        .filter(is_content)
        .map(|string| string.text)
        .collect()
}

fn is_content(string: &json::Text<'_>) -> bool {
    !string.text.is_empty() && !SHAPE_KEYS.contains(&string.key)
}

fn split_by_presence(mut texts: Vec<String>, strings: &[String]) -> (Vec<String>, Vec<String>) {
    texts.retain(|text| !text.is_empty());
    texts.sort();
    texts.dedup();
    let hider = Hider::new(&texts);
    let present: BTreeSet<usize> = strings.iter().flat_map(|string| hider.find(string)).collect();
    let (mut found, mut others) = (Vec::new(), Vec::new());
    for (position, text) in texts.into_iter().enumerate() {
        if present.contains(&position) {
            found.push(text);
        } else {
            others.push(text);
        }
    }
    (found, others)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn event(output: &str) -> Event {
        Event {
            output: Some(output.into()),
            ..Event::default()
        }
    }

    #[test]
    fn only_the_content_of_an_output_is_edited() {
        let event = event(r#"{"type": "text", "text": ["a\ttext\"", 1e400, {"n": "t\u0065xt"}], "mode": ""}"#);
        assert_eq!(text(&event).unwrap(), "a\ttext\"\ntext");
        let answer = Answer {
            hidden: find(&event, vec!["text".into(), "absent".into(), String::new()]),
            ..Answer::default()
        };
        assert_eq!(answer.hidden, ["text"]);
        let edited = edited(&event, &answer)
            .unwrap()
            .get()
            .replace("[wasmhook:redacted]", "#")
            .replace(' ', "");
        assert_eq!(
            edited,
            r##"{"type":"text","text":["a\t#\"",1e400,{"n":"#"}],"mode":""}"##
        );
    }

    #[test]
    fn a_text_that_spans_two_strings_is_found_by_its_lines() {
        let event = event(r#"{"stdout": "a\nb", "stderr": "c"}"#);
        assert_eq!(find(&event, vec!["a\nb".into(), "b\nc".into()]), ["a\nb", "b", "c"]);
    }
}
