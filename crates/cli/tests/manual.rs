//! The manual's links. Its commands are tried in `help.rs`, and its manifests in `e2e/manual.rs`.

use std::path::Path;

use bellows_testkit::{Page, cargo};
use regex::Regex;

/// The anchors that GitHub gives to a page's headings.
fn anchors(page: &Page) -> Vec<String> {
    let anchor = |heading: &str| {
        let title = heading.trim_start_matches('#').trim().to_lowercase().replace(' ', "-");
        title.chars().filter(|it| it.is_alphanumeric() || "-_".contains(*it)).collect()
    };
    page.prose().filter(|line| line.starts_with('#')).map(anchor).collect()
}

fn leads_somewhere(page: &Page, link: &str) -> bool {
    let (file, anchor) = link.split_once('#').unwrap_or((link, ""));
    let folder = page.path.parent().unwrap_or(Path::new(""));
    let target = if file.is_empty() { page.path.clone() } else { folder.join(file) };
    cargo::workspace().join(&target).exists()
        && (anchor.is_empty() || anchors(&Page::at(target)).iter().any(|it| it == anchor))
}

#[test]
fn every_link_leads_to_a_file_and_a_heading() {
    let local_link = Regex::new(r"\]\(([^):]+)\)").unwrap();
    let (mut count, mut broken) = (0, Vec::new());
    for page in Page::all() {
        for link in page.prose().flat_map(|line| local_link.captures_iter(line)) {
            count += 1;
            if !leads_somewhere(&page, &link[1]) {
                broken.push(format!("{}: {}", page.path.display(), &link[1]));
            }
        }
    }
    assert!(count > 100 && broken.is_empty(), "of {count} links, these are broken: {broken:#?}");
}

#[test]
fn the_readme_links_to_every_page() {
    let readme = Page::at("README.md");
    let mut paths: Vec<_> = Page::all().into_iter().map(|page| page.path).collect();
    paths.retain(|path| !readme.text.contains(&format!("]({})", path.display())));
    assert_eq!(paths, [readme.path]);
}
