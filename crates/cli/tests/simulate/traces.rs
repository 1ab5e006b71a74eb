//! Traces as people save them.

use crate::{Folder, PODS, SCENARIO};

fn utf16(text: &str) -> Vec<u8> {
    text.encode_utf16().flat_map(u16::to_le_bytes).collect()
}

fn with_dates(dates: [&str; 3]) -> String {
    let clean = ["2026-03-14 08:00:00", "2026-03-14 08:10:00", "2026-03-14 09:30:00"];
    clean.iter().zip(dates).fold(PODS.to_owned(), |text, (old, new)| text.replace(old, new))
}

#[test]
fn a_trace_gives_the_same_result_however_it_was_saved() {
    let clean = Folder::new().json(&["."]);
    let european = PODS.replace(',', ";").replace('.', ",");
    let (header, rows) = PODS.split_once('\n').unwrap();
    let texts = [
        format!("\u{feff}{}", PODS.replace('\n', "\r\n")),
        format!("sep=;\n{european}"),
        format!("Jobs, March\n\n{european};;;;\n\n"),
        format!("{header}\n{}", rows.lines().rev().collect::<Vec<_>>().join("\n\n")),
        format!("{header}\n# exported\n{}", rows.replacen('\n', &format!("\n{header}\n"), 1)),
        format!(" Start , DURATION,CPU ,\"Memory\",Note,\n{rows}"),
        PODS.replace("1024,first", "\"1,024\",\"a, \"\"b\"\"\nc\""),
        PODS.replace("1800,2.5,1024", "0:30:00,2500m,1Gi"),
        with_dates(["14.03.2026 08:00", "14.03.2026 08:10", "14.03.2026 09:30"]),
        with_dates(["3/14/2026 8:00 AM", "3/14/2026 8:10 AM", "2026-03-14T10:30:00+01:00"]),
        with_dates(["1773475200", "1773475800", "1773480600"]),
        with_dates(["1773475200000", "1773475800000", "1773480600000"]),
    ];
    let wide = utf16(&format!("\u{feff}{}", european.replace(';', "\t")));
    for bytes in texts.map(String::into_bytes).into_iter().chain([wide]) {
        let result = Folder::new().with("pods.csv", &bytes).json(&["."]);
        assert!(result == clean, "{}", String::from_utf8_lossy(&bytes));
    }
}

#[test]
fn a_doubtful_or_broken_trace_is_refused_with_its_line() {
    let spoilt = |old, new| PODS.replace(old, new);
    for (trace, place, cause) in [
        (spoilt("2026-03-14", "03/04/2026"), ":2:", "dateOrder"),
        ("start;duration;cpu;memory\n0;1,234;1;1\n".to_owned(), ":2:", "1234 or 1.234"),
        (spoilt(",3,", ",NaN,"), ":3:", "cpu is \"NaN\""),
        (spoilt(",3,", ",-3,"), ":3:", "0 or more"),
        (spoilt(",3,", ",,"), ":3:", "cpu is empty"),
        (spoilt(",3,", ",3000,"), ":3:", "millicores"),
        (
            spoilt("\n2026-03-14 09:30:00,60,", "\n\n\n2026-03-14 09:30:00,"),
            ":6:",
            "this row has 4",
        ),
        (spoilt("2.5", "2,5"), ":2:", "this row has 6"),
        (spoilt("second", "\"second"), ":3:", "a quote opens"),
        (spoilt("2026-03-14 08:10:00", "600"), ":3:", "only one is a date"),
        (with_dates(["46095.33", "46095.34", "46095.39"]), ":2:", "a spreadsheet's date"),
        ("start,end,cpu,memory\n50,40,1,1\n".to_owned(), ":2:", "before the row's start"),
        ("job,start,duration,cpu,memory\n# b,0,1,1,1\n".to_owned(), ":2:", "or a comment"),
        ("start,end,duration,cpu,memory\n0,9,9,1,1\n0,60,1,1,1\n".to_owned(), ":3:", "60 s after"),
        (spoilt("cpu", "CPU %"), ":1:", "a percentage"),
        (spoilt("memory", "memroy"), ":1:", "did you mean memroy?"),
        (spoilt("note", "num_gpu"), ":1:", "did you mean \"num_gpu\"?"),
        (spoilt("note", "cpu"), ":1:", "several columns"),
        (format!("0,1,1,1,x\n{PODS}"), ":1:", "above the header"),
        ("start,duration,cpu,memory\n".to_owned(), ":1:", "no row"),
        (String::new(), ":1:", "it is empty"),
        ("PK\u{3}\u{4}".to_owned(), ":1:", "workbook"),
    ] {
        let answer = Folder::new().with("pods.csv", trace).simulate(&["."]);
        answer.refuses(&[&format!("pods.csv{place}"), cause]);
    }
}

#[test]
fn a_scenario_settles_what_its_trace_leaves_in_doubt() {
    let stated = "    dateOrder: dayFirst\n    decimalMark: point\n    columns: {start: Sent At}\n";
    let trace = "sent_at;duration;cpu;memory\n03/04/2026;3,600;1;512\n";
    let folder = Folder::new().with("scenario.yaml", [SCENARIO, stated].concat());
    let result = folder.with("pods.csv", trace).json(&["."]);
    assert_eq!(result["start"], "2026-04-03T00:00:00Z");
    assert_eq!(result["variants"][0]["seconds"], 7200.0);
}

#[test]
fn memory_without_a_unit_is_not_taken_for_a_few_bytes() {
    let scenario = SCENARIO.replace("    units: {memory: MiB}\n", "");
    Folder::new().with("scenario.yaml", scenario).simulate(&["."]).refuses(&["pods.csv:2:", "MiB"]);
}

#[test]
fn a_trace_that_never_ends_is_refused() {
    let scenario = SCENARIO.replace("pods.csv", "/dev/zero");
    let answer = Folder::new().with("scenario.yaml", scenario).simulate(&["."]);
    answer.refuses(&["scenario.yaml:12:", "limit of 128 MiB"]);
}

#[test]
fn a_time_of_day_is_in_doubt_unless_the_scenario_starts_at_midnight() {
    let from = |scenario: &str, time: &str| {
        let scenario = format!("{scenario}  start: 2026-03-16T{time}:00Z\n");
        let folder = Folder::new().with("pods.csv", "start,duration,cpu,memory\n08:30:00,1,1,1\n");
        folder.with("scenario.yaml", scenario).simulate(&["."])
    };
    from(SCENARIO, "08:00").refuses(&["pods.csv:2:", "a time of day"]);
    assert_eq!(from(SCENARIO, "00:00").code, Some(0));
    assert_eq!(from(&SCENARIO.replace("MiB", "MiB, start: seconds"), "08:00").code, Some(0));
}

#[test]
fn a_template_does_not_hide_that_a_request_is_missing() {
    let with = |lines: &str| {
        let folder = Folder::new().with("pods.csv", PODS.replace("cpu", "cores"));
        folder.with("scenario.yaml", format!("{SCENARIO}    template: {lines}\n")).simulate(&["."])
    };
    with("{metadata: {}}").refuses(&["scenario.yaml:14:", "requests no cpu", "columns.cpu"]);
    let requesting = "{spec: {containers: [{name: a, resources: {requests: {cpu: 1}}}]}}";
    for lines in [requesting, "{metadata: {}}\n    columns: {cpu: ''}"] {
        assert_eq!(with(lines).code, Some(0), "{lines}");
    }
}
