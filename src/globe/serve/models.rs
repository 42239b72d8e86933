//! What the viewer asks of the ephemeris and the crater model. Each answer has a fixed size, and no file is touched.

use std::sync::LazyLock;

use axum::extract::Query;
use axum::http::request::Parts;
use axum::http::{StatusCode, header};
use axum::response::{IntoResponse, Response};
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use super::document::Document;
use crate::dem::Body;
use crate::error::ensure;
use crate::impact::{Impactor, Scaling, Target};
use crate::sky::{Object, Site, Sky, World, stars};
use crate::{Error, Result};

/// No question needs a tenth of this many bytes.
const MAX_QUERY: usize = 2000;
/// Steps of a crater's growth, and rings of its profile in each final radius.
const STAGES: u8 = 48;
const RINGS_A_RADIUS: f64 = 50.0;
/// The narrowest crater in metres: a graphics card's single precision cannot place a smaller one on a globe.
const NARROWEST: f64 = 20.0;

/// The answer to a request, if it is for one of the models.
pub(super) fn respond(request: &Parts) -> Option<Response> {
    static STARS: LazyLock<Document> = LazyLock::new(|| {
        let star = |star: &crate::sky::Star| star.direction.into_iter().chain([star.magnitude]).map(tidy).collect();
        document(&Value::Array(stars().iter().map(star).collect()))
    });
    let answer = match request.uri.path().strip_prefix("/viewer/")? {
        "stars.json" => return Some(STARS.respond(request)),
        "sky.json" => question(request).and_then(sky),
        "impact.json" => question(request).and_then(impact),
        _ => return None,
    };
    Some(match answer {
        Ok(answer) => document(&answer).respond(request),
        Err(error) => {
            (StatusCode::BAD_REQUEST, [(header::X_CONTENT_TYPE_OPTIONS, "nosniff")], error.to_string()).into_response()
        }
    })
}

fn document(answer: &Value) -> Document {
    Document::new("answer.json", answer.to_string().into())
}

fn question<T: DeserializeOwned>(request: &Parts) -> Result<T> {
    ensure!(request.uri.query().unwrap_or("").len() <= MAX_QUERY, "a query may have {MAX_QUERY} bytes");
    Query::try_from_uri(&request.uri).map(|Query(question)| question).map_err(|cause| Error::invalid(cause.body_text()))
}

/// Five decimals, which is a few arcseconds of a direction.
fn tidy(number: f64) -> f64 {
    (number * 1e5).round() / 1e5
}

#[derive(Deserialize)]
struct When {
    world: String,
    time: String,
}

fn sky(When { world, time }: When) -> Result<Value> {
    let (world, time): (World, _) = (world.parse()?, time.parse()?);
    let subsolar = Sky::new(Site::new(world, [0.0; 2], 0.0)?, time).sub_point(Object::Sun);
    let sky = Sky::new(Site::new(world, subsolar, 0.0)?, time);
    let describe = |object: Object| {
        let (position, magnitude) = (sky.position(object), sky.see(object).magnitude);
        json!({ "name": object.to_string(), "position": position, "radius": object.radius(), "magnitude": magnitude })
    };
    Ok(json!({
        "time": time.to_string(),
        "day": world.day().as_secs(),
        "subsolar": subsolar,
        // The Moon's shadow is only a spot on Earth, while Earth's takes in the whole Moon.
        "sunlight": if world == World::Moon { sky.see(Object::Sun).phase } else { 1.0 },
        "from_celestial": sky.from_celestial(),
        "other_axes": sky.other_axes(),
        "objects": world.objects().map(describe).collect::<Value>(),
    }))
}

#[derive(Deserialize)]
struct Blow {
    body: String,
    diameter: f64,
    speed: f64,
    angle: f64,
    density: f64,
    target: String,
    scaling: String,
}

fn impact(Blow { body, diameter, speed, angle, density, target, scaling }: Blow) -> Result<Value> {
    let known = Body::named(&body).and_then(|body| Some((Target::gravity_of(&body)?, body.equatorial_radius)));
    let (gravity, radius) = known.ok_or_else(|| Error::invalid("this body's gravity is not known"))?;
    let (impactor, target) = (Impactor { diameter, speed, angle, density }, Target { gravity, ..target.parse()? });
    let crater = scaling.parse::<Scaling>()?.crater(&impactor, &target)?;
    let (width, widest) = (crater.diameter, radius / 2.0);
    ensure!(
        (NARROWEST..=widest).contains(&width),
        "the crater would be {:.3} km wide, and the globe shows those from {NARROWEST} m to {:.0} km",
        width / 1e3,
        widest / 1e3
    );
    let step = width / 2.0 / RINGS_A_RADIUS;
    let distances: Vec<f64> = (0..=(crater.reach() / step).round() as u16).map(|ring| f64::from(ring) * step).collect();
    let stage = |stage: u8| {
        let crater = crater.growing(f64::from(stage) / f64::from(STAGES));
        let relief: Value = distances.iter().map(|&distance| tidy(crater.relief(distance))).collect();
        let survival: Value = distances.iter().map(|&distance| tidy(crater.survival(distance))).collect();
        json!({ "radius": crater.diameter / 2.0, "relief": relief, "survival": survival })
    };
    Ok(json!({
        "diameter": width,
        "depth": crater.depth,
        "rim_height": crater.rim_height,
        "is_basin": crater.is_basin(),
        "stages": (0..=STAGES).map(stage).collect::<Value>(),
        "distances": distances,
    }))
}
