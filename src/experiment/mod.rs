//! Public datasets, and experiments on them.

pub mod datasets;
