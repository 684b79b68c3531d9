//! Flat storage that passes keep from one function to the next.

/// No index, and the empty list.
pub(crate) const NONE: u32 = u32::MAX;

/// Empties `items` and refills it with `count` copies of `value`.
pub(crate) fn refill<T: Clone>(items: &mut Vec<T>, count: usize, value: T) {
    items.clear();
    items.resize(count, value);
}

/// Moves each of `added`, which are in order, before the item that has its position now.
pub(crate) fn insert_all<T: Copy>(items: &mut Vec<T>, added: &mut Vec<(usize, T)>) {
    let mut end = items.len();
    items.extend(added.iter().map(|&(_, item)| item));
    while let Some((position, item)) = added.pop() {
        items.copy_within(position..end, position + added.len() + 1);
        items[position + added.len()] = item;
        end = position;
    }
}

/// Lists that share one array. Each is known by the index of its first link.
pub(crate) struct Links<T>(Vec<(T, u32)>);

impl<T> Default for Links<T> {
    fn default() -> Self {
        Self(Vec::new())
    }
}

impl<T: Copy> Links<T> {
    pub fn clear(&mut self) {
        self.0.clear();
    }

    pub fn prepend(&mut self, head: &mut u32, item: T) {
        self.0.push((item, *head));
        *head = self.0.len() as u32 - 1;
    }

    pub fn first_mut(&mut self, head: u32) -> Option<&mut T> {
        self.0.get_mut(head as usize).map(|link| &mut link.0)
    }

    pub fn iter(&self, head: u32) -> impl Iterator<Item = T> + Clone {
        let link = |index: u32| self.0.get(index as usize);
        std::iter::successors(link(head), move |&&(_, next)| link(next)).map(|link| link.0)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn added_items_go_before_their_positions_in_order() {
        let mut items = vec!['a', 'b', 'c'];
        insert_all(&mut items, &mut vec![(0, 'w'), (2, 'x'), (2, 'y'), (3, 'z')]);
        assert_eq!(String::from_iter(items), "wabxycz");
    }
}
