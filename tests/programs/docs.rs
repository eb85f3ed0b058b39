//! The pages that are generated from the declarations, and the examples in them.
//! `UPDATE_EXPECT=1 cargo test --test programs docs` writes the pages.

use std::fmt::Write;

use expect_test::expect_file;
use hoi4d_tool::{Access, Tool, describe_fields};
use serde_json::{Value, json};

use crate::harness::{PROJECT, Sandbox, examples};

const TOOLS_INTRODUCTION: &str = "# Tools

This page is generated from the tools' declarations. Clients list each tool as `hoi4_NAME`, and
`hoi4d call NAME JSON` runs one from a shell. `help {\"tool\": NAME}` gives the exact shape of nested
arguments. The examples run on the [example mod](example).

Every tool also takes [`workspaceId`](configuration.md#which-mod-a-call-means), and
[`background` and `requestKey`](jobs.md). A tool that writes also takes
[`apply`, `preview` and `expectedRevision`](writing.md).
";

const CODES_INTRODUCTION: &str = "# Codes

This page is generated from the declarations. It has the codes of failed calls and of findings;
`help {\"code\": CODE}` gives the same text. [Troubleshooting](troubleshooting.md) goes by symptom.

| Code | Meaning | What to do |
|---|---|---|
";

fn cell(text: &str) -> String {
    text.replace('|', "\\|")
}

fn describe(tool: &Tool, page: &mut String) -> std::fmt::Result {
    writeln!(page, "\n## {}\n\n{}", tool.name, tool.description)?;
    let mut fields = describe_fields(tool.exact_schema());
    if tool.access == Access::Write {
        let applies =
            fields.iter().any(|field| field.name == "apply" && field.default == Some(json!(true)));
        writeln!(
            page,
            "\n{}",
            if applies {
                "It writes unless `preview` is true."
            } else {
                "It only previews unless `apply` is true."
            }
        )?;
        fields.retain(|field| {
            !["apply", "preview", "expectedRevision", "requestKey"].contains(&&*field.name)
        });
    }
    writeln!(page, "\n| Argument | Type | Default | Meaning |\n|---|---|---|---|")?;
    for field in fields {
        let default = field
            .default
            .map(|value| format!("`{value}`"))
            .or(field.required.then(|| "required".into()));
        writeln!(
            page,
            "| `{}` | {} | {} | {} |",
            field.name,
            cell(&field.expected),
            cell(&default.unwrap_or_default()),
            cell(&field.description)
        )?;
    }
    writeln!(page, "\n```json\n{}\n```", tool.examples.join("\n"))?;
    let topics: Vec<_> = tool.topics.iter().map(|topic| format!("`{}`", topic.name)).collect();
    if topics.is_empty() {
        Ok(())
    } else {
        writeln!(page, "\nTopics of `help`: {}.", topics.join(", "))
    }
}

#[test]
fn the_page_of_tools_is_current() {
    let tools = hoi4d_daemon::catalog().tools;
    let mut page = format!("{TOOLS_INTRODUCTION}\n| Family | Tools |\n|---|---|\n");
    let mut families: Vec<&str> = Vec::new();
    for family in tools.iter().map(|tool| tool.family) {
        families.extend((!families.contains(&family)).then_some(family));
    }
    let members = |family| tools.iter().filter(move |tool| tool.family == family);
    for &family in &families {
        let links: Vec<_> =
            members(family).map(|tool| format!("[`{0}`](#{0})", tool.name)).collect();
        page += &format!("| {family} | {} |\n", links.join(", "));
    }
    families.into_iter().flat_map(members).try_for_each(|tool| describe(tool, &mut page)).unwrap();
    expect_file![format!("{PROJECT}/docs/tools.md")].assert_eq(&page);
}

#[test]
fn the_page_of_codes_is_current() {
    let codes = hoi4d_daemon::catalog().codes;
    assert_eq!(
        codes.windows(2).find(|pair| pair[0].name == pair[1].name),
        None,
        "one code has two meanings"
    );
    let rows = codes.iter().map(|code| {
        format!("| `{}` | {} | {} |\n", code.name, cell(code.meaning), cell(code.next))
    });
    expect_file![format!("{PROJECT}/docs/codes.md")]
        .assert_eq(&(CODES_INTRODUCTION.to_owned() + &rows.collect::<String>()));
}

#[test]
fn every_example_runs_on_the_example_mod() {
    let sandbox = Sandbox::new();
    let mut client = sandbox.connect_to_example();
    let mut failures = Vec::new();
    for (tool, arguments) in examples() {
        let reply = client.call(tool, arguments.clone());
        failures.extend((reply["status"] != "ok").then(|| format!("{tool} {arguments}: {reply}")));
    }
    assert!(failures.is_empty(), "{}", failures.join("\n"));
    let health =
        sandbox.run(&["check", "example/mod", "--game-root", "example/game", "--format", "json"]);
    assert_eq!(serde_json::from_slice::<Value>(&health.stdout).unwrap()["findings"], json!([]));
}

#[test]
fn links_between_pages_lead_somewhere() {
    let root = std::path::Path::new(PROJECT);
    let mut pages = crate::harness::files_under(&root.join("docs"));
    pages.retain(|page| {
        page.parent() == Some(&root.join("docs")) && page.extension().is_some_and(|own| own == "md")
    });
    let anchor = |line: &str| {
        let title =
            line.strip_prefix('#')?.trim_start_matches('#').trim().to_lowercase().replace(' ', "-");
        Some(title.replace(|letter: char| !letter.is_alphanumeric() && !"-_".contains(letter), ""))
    };
    let mut broken = Vec::new();
    for page in pages.into_iter().chain([root.join("README.md"), root.join("CHANGELOG.md")]) {
        let text = std::fs::read_to_string(&page).unwrap();
        for link in text
            .split("](")
            .skip(1)
            .filter_map(|rest| Some(rest.split_once(')')?.0))
            .filter(|link| !link.contains(':'))
        {
            let (file, section) = link.split_once('#').unwrap_or((link, ""));
            let target = if file.is_empty() { page.clone() } else { page.with_file_name(file) };
            let has_section = || {
                std::fs::read_to_string(&target)
                    .unwrap()
                    .lines()
                    .filter_map(anchor)
                    .any(|own| own == section)
            };
            broken.extend(
                (!target.exists() || !section.is_empty() && !has_section())
                    .then(|| format!("{}: {link}", page.display())),
            );
        }
    }
    assert_eq!(broken, Vec::<String>::new());
}
