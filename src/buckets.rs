//! Items grouped by a small integer key, in two passes and one allocation.

use std::ops::Range;

/// The items of each bucket lie together, in the order in which they came.
pub(crate) struct Buckets<T> {
    starts: Vec<usize>,
    items: Vec<T>,
}

impl<T: Copy + Default> Buckets<T> {
    /// Groups pairs of a key below `count` and an item.
    pub fn new(count: usize, pairs: impl Iterator<Item = (usize, T)> + Clone) -> Self {
        // Counts go two places up, so that filling leaves each bucket's start in its own place.
        let mut starts = vec![0; count + 2];
        pairs.clone().for_each(|(key, _)| starts[key + 2] += 1);
        (2..starts.len()).for_each(|key| starts[key] += starts[key - 1]);
        let mut items = vec![T::default(); starts[count + 1]];
        pairs.for_each(|(key, item)| {
            items[starts[key + 1]] = item;
            starts[key + 1] += 1;
        });
        Self { starts, items }
    }

    pub fn get(&self, key: usize) -> &[T] {
        self.span(key..key + 1)
    }

    pub fn get_mut(&mut self, key: usize) -> &mut [T] {
        &mut self.items[self.starts[key]..self.starts[key + 1]]
    }

    /// The items of consecutive buckets.
    pub fn span(&self, keys: Range<usize>) -> &[T] {
        &self.items[self.starts[keys.start]..self.starts[keys.end]]
    }
}
