//! The viewer's files, which are built into the program.

use std::collections::HashMap;

use super::document::Document;
use crate::sky::World;

/// The release that the viewer is tested with, as `checks/package.json` has it.
const CESIUM: &str = "https://cesium.com/downloads/cesiumjs/releases/1.140/Build/Cesium/";

macro_rules! files {
    ($($name:literal),* $(,)?) => { [$((concat!("/viewer/", $name), include_str!(concat!("../viewer/", $name)))),*] };
}

/// Each file by its path. `has_cesium` says that this server has its own copy of CesiumJS.
pub(super) fn documents(has_cesium: bool) -> HashMap<String, Document> {
    let modules = files![
        "clock.js",
        "crater.js",
        "cursor.js",
        "display.js",
        "globe.js",
        "heavens.js",
        "impact.js",
        "light.js",
        "link.js",
        "main.js",
        "measure.js",
        "names.js",
        "page.js",
        "paint.js",
        "profile.js",
        "search.js",
        "style.css",
        "survey.js",
        "tiles.js",
    ];
    let others = [
        // A service worker has a say only over its own folder.
        ("/offline.js", include_str!("../viewer/offline.js")),
        ("/viewer/moon-names.tsv", include_str!("../../../datasets/moon-names.tsv")),
    ];
    let page = include_str!("../viewer/index.html").replace("{cesium}", if has_cesium { "cesium/" } else { CESIUM });
    let files = modules.into_iter().chain(others).map(|(path, text)| (path.into(), Document::new(path, text.into())));
    let maps = [("/viewer/earth.jpg", World::Earth), ("/viewer/moon.jpg", World::Moon)];
    let files = files.chain(maps.map(|(path, world)| (path.into(), Document::new(path, world.map().into()))));
    files.chain([("/".into(), Document::new("index.html", page.into()))]).collect()
}
