//! The memory that holds a DEM's heights.

use std::ops::{Deref, DerefMut};

use memmap2::MmapMut;

use crate::{Error, Result};

/// Samples in two huge pages.
const LARGE: usize = 1 << 20;

#[derive(Debug)]
pub(super) enum Heights {
    Heap(Vec<f32>),
    Pages(MmapMut),
}

impl Heights {
    /// Faulting in ordinary pages takes longer than reading an uncompressed file into them, so a large grid asks for
    /// huge ones.
    pub fn zeroed(count: usize) -> Result<Self> {
        if count < LARGE {
            return Ok(Self::Heap(vec![0.0; count]));
        }
        let pages =
            MmapMut::map_anon(4 * count).map_err(|cause| Error::Invalid(format!("no memory for it: {cause}")))?;
        // Only a hint, which a kernel without huge pages refuses.
        #[cfg(target_os = "linux")]
        let _ = pages.advise(memmap2::Advice::HugePage);
        Ok(Self::Pages(pages))
    }
}

impl Clone for Heights {
    fn clone(&self) -> Self {
        Self::Heap(self.to_vec())
    }
}

impl Deref for Heights {
    type Target = [f32];

    #[inline]
    fn deref(&self) -> &[f32] {
        match self {
            Self::Heap(heights) => heights,
            Self::Pages(pages) => bytemuck::cast_slice(pages),
        }
    }
}

impl DerefMut for Heights {
    fn deref_mut(&mut self) -> &mut [f32] {
        match self {
            Self::Heap(heights) => heights,
            Self::Pages(pages) => bytemuck::cast_slice_mut(pages),
        }
    }
}
