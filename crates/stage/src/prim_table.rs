//! A value for each prim of a stage, which threads find without a lock.

use once_cell::race::OnceBox;

use crate::Prim;

/// Siblings have consecutive numbers, so their values lie side by side.
const WIDTH: usize = 32;

/// All its prims must be of one stage. A value starts as the default, and takes room once it or a neighbour is asked for.
pub struct PrimTable<T>(OnceBox<Page<T>>);

/// Pages form a tree on the digits of their numbers.
struct Page<T> {
    values: [T; WIDTH],
    below: [PrimTable<T>; WIDTH],
}

impl<T> Default for PrimTable<T> {
    fn default() -> Self {
        Self(OnceBox::new())
    }
}

impl<T: Default> PrimTable<T> {
    pub fn of(&self, prim: Prim) -> &T {
        let number = prim.data.number as usize;
        let (mut page, mut route) = (self.page(), number / WIDTH);
        while route > 0 {
            (page, route) = (page.below[route % WIDTH].page(), route / WIDTH);
        }
        &page.values[number % WIDTH]
    }

    fn page(&self) -> &Page<T> {
        self.0.get_or_init(|| Box::new(Page { values: Default::default(), below: Default::default() }))
    }
}
