//! Cuts a JSON value down to a number of bytes, keeping its shape.
//!
//! Small fields stay whole and large ones share what is left, so totals and verdicts survive
//! beside the lists that they describe. A list keeps its first items.

use hoi4d_tool::json_size;
use serde::Serialize;
use serde_json::{Map, Value};

/// Below this a share shows nothing useful, so an object gives up fields instead.
const SMALLEST_SHARE: usize = 200;

/// One list, object or text that was shortened, counted in items, fields or bytes.
#[derive(Debug, PartialEq, Serialize)]
pub(super) struct Cut {
    pub(super) field: String,
    pub(super) shown: usize,
    pub(super) total: usize,
}

/// Shortens `value`, which is found at `field`, to `budget` bytes.
pub(super) fn fit(value: &mut Value, budget: usize, field: &str, cuts: &mut Vec<Cut>) {
    if json_size(value) <= budget {
        return;
    }
    let (total, shown) = match value {
        Value::String(text) => (text.len(), fit_text(text, budget)),
        Value::Array(items) => (items.len(), fit_list(items, budget, field, cuts)),
        Value::Object(fields) => (fields.len(), fit_object(fields, budget, field, cuts)),
        _ => return,
    };
    if shown < total {
        cuts.push(Cut { field: field.to_owned(), shown, total });
    }
}

fn fit_text(text: &mut String, budget: usize) -> usize {
    let mut used = 2;
    let overflow = text.char_indices().find(|(_, character)| {
        used += json_size(character) - 2;
        used > budget
    });
    text.truncate(overflow.map_or(text.len(), |(offset, _)| offset));
    text.len()
}

fn fit_list(items: &mut Vec<Value>, budget: usize, field: &str, cuts: &mut Vec<Cut>) -> usize {
    let mut used = 1;
    let whole = items.iter().take_while(|item| {
        used += json_size(item) + 1;
        used <= budget
    });
    let whole = whole.count();
    items.truncate(whole.max(usize::from(budget >= SMALLEST_SHARE)));
    if let (0, Some(first)) = (whole, items.first_mut()) {
        fit(first, budget - 2, &format!("{field}[0]"), cuts);
    }
    items.len()
}

fn fit_object(
    fields: &mut Map<String, Value>,
    budget: usize,
    field: &str,
    cuts: &mut Vec<Cut>,
) -> usize {
    let (mut least, mut framing, mut sizes) = (2, 2, Vec::new());
    fields.retain(|key, value| {
        let (key_size, value_size) = (json_size(key) + 2, json_size(value));
        least += key_size + value_size.min(SMALLEST_SHARE);
        if least <= budget {
            framing += key_size;
            sizes.push((value_size, key.clone()));
        }
        least <= budget
    });
    sizes.sort();
    let mut left = budget.saturating_sub(framing);
    for (position, (_, key)) in sizes.iter().enumerate() {
        let value = &mut fields[key];
        let path = if field.is_empty() { key.clone() } else { format!("{field}.{key}") };
        fit(value, left / (sizes.len() - position), &path, cuts);
        left = left.saturating_sub(json_size(value));
    }
    fields.len()
}

#[cfg(test)]
mod tests {
    use super::*;
    use serde_json::json;

    fn fitted(mut value: Value, budget: usize) -> (Value, Vec<Cut>) {
        let mut cuts = Vec::new();
        fit(&mut value, budget, "", &mut cuts);
        assert!(
            json_size(&value) <= budget,
            "{} bytes for a budget of {budget}",
            json_size(&value)
        );
        (value, cuts)
    }

    #[test]
    fn small_fields_survive_beside_cut_lists() {
        let rows: Vec<Value> = (0..5000).map(|id| json!({"id": id})).collect();
        let (value, cuts) = fitted(json!({"a": rows, "b": rows, "total": 5000}), 4000);
        assert_eq!(value["total"], 5000);
        let shown = value["a"].as_array().unwrap().len();
        assert!(shown > 150 && value["b"].as_array().unwrap().len() > 150);
        assert_eq!(cuts[0], Cut { field: "a".into(), shown, total: 5000 });
    }

    #[test]
    fn one_huge_item_is_cut_inside() {
        let (value, cuts) =
            fitted(json!({"trees": [{"id": "t", "text": "é\"".repeat(9000)}]}), 900);
        assert_eq!(value["trees"][0]["id"], "t");
        assert_eq!(cuts[0].field, "trees[0].text");
    }

    #[test]
    fn every_shape_fits_every_budget() {
        let wide: Map<_, _> = (0..3000).map(|n| (format!("k{n}"), json!([n, "\u{1}"]))).collect();
        let deep = (0..40).fold(json!("x".repeat(5000)), |inner, _| json!([{"inner": inner}]));
        let long_key = json!({"k".repeat(9000): 1});
        for value in [Value::Object(wide), deep, long_key] {
            for budget in [2, 150, 201, 1000, 4096] {
                assert!(!fitted(value.clone(), budget).1.is_empty());
            }
        }
    }
}
