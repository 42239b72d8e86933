//! Orders triangles for the GPU's vertex cache, by Tipsify: Sander, Nehab and Barczak, "Fast triangle reordering for
//! vertex locality and reduced overdraw", 2007. It does for today's hardware what triangle strips once did.

/// The cache that the order is made for and measured on. Hardware with a larger one does at least as well.
const ENTRIES: u32 = 16;

/// A first-in, first-out cache, kept as the time at which each vertex last entered.
struct Cache {
    entered: Vec<u32>,
    now: u32,
}

impl Cache {
    fn age(&self, vertex: u32) -> u32 {
        self.now - self.entered[vertex as usize]
    }

    fn fetch(&mut self, vertex: u32) {
        if self.age(vertex) > ENTRIES {
            self.entered[vertex as usize] = self.now;
            self.now += 1;
        }
    }
}

/// The triangles in a new order, and the cache misses for each triangle in that order.
pub(crate) fn reorder(triangles: &[[u32; 3]], vertex_count: usize) -> (Vec<[u32; 3]>, f64) {
    let mut waiting = vec![0u32; vertex_count];
    triangles.as_flattened().iter().for_each(|&vertex| waiting[vertex as usize] += 1);
    let mut starts = Vec::with_capacity(vertex_count + 1);
    let total = waiting.iter().fold(0, |sum, count| {
        starts.push(sum + count);
        sum + count
    });
    starts.push(total);
    let mut fans = vec![0u32; total as usize];
    for (corner, &vertex) in triangles.as_flattened().iter().enumerate().rev() {
        starts[vertex as usize] -= 1;
        fans[starts[vertex as usize] as usize] = (corner / 3) as u32;
    }

    let mut cache = Cache { entered: vec![0; vertex_count], now: ENTRIES + 1 };
    let mut done = vec![false; triangles.len()];
    let mut order: Vec<[u32; 3]> = Vec::with_capacity(triangles.len());
    let mut recent: Vec<u32> = Vec::new();
    let mut unvisited = 0..vertex_count as u32;
    let mut hub = unvisited.next();
    while let Some(centre) = hub {
        let before = recent.len();
        for &index in &fans[starts[centre as usize] as usize..starts[centre as usize + 1] as usize] {
            if !std::mem::replace(&mut done[index as usize], true) {
                order.push(triangles[index as usize]);
                for vertex in triangles[index as usize] {
                    cache.fetch(vertex);
                    waiting[vertex as usize] -= 1;
                    if vertex != centre && waiting[vertex as usize] > 0 {
                        recent.push(vertex);
                    }
                }
            }
        }
        // The oldest neighbour that will still be cached when its own fan is done; failing that, the newest vertex.
        let is_live = |vertex: &u32| waiting[*vertex as usize] > 0;
        let worth = |&vertex: &u32| match cache.age(vertex) {
            age if age + 2 * waiting[vertex as usize] <= ENTRIES => age,
            _ => 0,
        };
        hub = recent[before..].iter().copied().filter(is_live).rev().max_by_key(worth);
        hub = hub.or_else(|| std::iter::from_fn(|| recent.pop()).chain(&mut unvisited).find(is_live));
    }
    (order, f64::from(cache.now - ENTRIES - 1) / triangles.len() as f64)
}
