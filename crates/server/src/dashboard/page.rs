//! The page's files, which are part of the binary.

use axum::response::{IntoResponse, Response};
use http::StatusCode;
use http::header::CONTENT_TYPE;

macro_rules! embed {
    ($($name:literal),* $(,)?) => {
        &[$((concat!("/", $name), include_str!(concat!("page/", $name)))),*]
    };
}

const FILES: &[(&str, &str)] = embed![
    "index.html",
    "icon.svg",
    "theme.css",
    "layout.css",
    "parts.css",
    "cost.js",
    "dom.js",
    "fill-map.js",
    "format.js",
    "lists.js",
    "main.js",
    "paged.js",
    "search.js",
    "store.js",
    "summary.js",
    "theme.js",
];

pub fn file(path: &str) -> Response {
    let path = if path == "/" { "/index.html" } else { path };
    let Some((_, text)) = FILES.iter().find(|(name, _)| *name == path) else {
        return (StatusCode::NOT_FOUND, "There is no such page.\n").into_response();
    };
    let media_type = match path.rsplit('.').next() {
        Some("html") => "text/html; charset=utf-8",
        Some("css") => "text/css; charset=utf-8",
        Some("svg") => "image/svg+xml",
        _ => "text/javascript; charset=utf-8",
    };
    ([(CONTENT_TYPE, media_type)], *text).into_response()
}
