//! A graph that grows outwards from some seeds, the best paths through it, and how central a node is.

use std::hash::Hash;

use petgraph::Direction;
use petgraph::algo::dijkstra;
use petgraph::graph::{DiGraph, EdgeIndex, NodeIndex};
use petgraph::visit::{Dfs, EdgeRef, Reversed, Walker};
use rustc_hash::{FxHashMap, FxHashSet};

pub struct Graph<N, E> {
    /// Node 0 has no weight, and an edge with no weight to each seed.
    inner: DiGraph<Option<N>, Option<E>>,
    indexes: FxHashMap<N, NodeIndex>,
}

/// The cheapest way from any seed to each node.
pub struct Paths<'a, N, E> {
    graph: &'a Graph<N, E>,
    /// By the node's index: the cost, and the last edge.
    best: Vec<Option<(u64, EdgeIndex)>>,
}

const ROOT: usize = 0;

impl<N: Clone + Eq + Hash, E> Graph<N, E> {
    pub fn new(seeds: impl IntoIterator<Item = N>) -> Graph<N, E> {
        let mut graph = Graph { inner: DiGraph::new(), indexes: FxHashMap::default() };
        let root = graph.inner.add_node(None);
        for seed in seeds {
            let seed = graph.index(seed);
            graph.inner.add_edge(root, seed, None);
        }
        graph
    }

    /// Says whether `to` is new.
    pub fn connect(&mut self, from: &N, to: N, edge: E) -> bool {
        let (from, is_new) = (self.indexes[from], !self.contains(&to));
        let to = self.index(to);
        self.inner.add_edge(from, to, Some(edge));
        is_new
    }

    pub fn contains(&self, node: &N) -> bool {
        self.indexes.contains_key(node)
    }

    /// In the order in which they were found.
    pub fn nodes(&self) -> impl Iterator<Item = &N> {
        self.inner.node_weights().flatten()
    }

    pub fn edges_from(&self, node: &N) -> impl Iterator<Item = (&E, &N)> {
        let edges = self.indexes.get(node).into_iter().flat_map(|&index| self.inner.edges(index));
        edges.filter_map(|edge| Some((edge.weight().as_ref()?, self.inner[edge.target()].as_ref()?)))
    }

    /// The goals, and the nodes from which an edge or more lead to one.
    pub fn leading_to(&self, is_goal: impl Fn(&N) -> bool) -> FxHashSet<&N> {
        let backwards = Reversed(&self.inner);
        let mut search = Dfs::empty(backwards);
        search.stack.extend(self.indexes.iter().filter(|(node, _)| is_goal(node)).map(|(_, &index)| index));
        search.iter(backwards).filter_map(|index| self.inner[index].as_ref()).collect()
    }

    pub fn paths(&self, cost: impl Fn(&E) -> u64) -> Paths<'_, N, E> {
        // Every edge costs something, so that walking back from a node cannot go round in a circle.
        let cost = |edge: &Option<E>| edge.as_ref().map_or(0, |edge| cost(edge).max(1));
        let totals = dijkstra(&self.inner, NodeIndex::new(ROOT), None, |edge| cost(edge.weight()));
        let best = |node| {
            let total = *totals.get(&node)?;
            let incoming = self.inner.edges_directed(node, Direction::Incoming);
            let tight = incoming
                .filter(|edge| totals.get(&edge.source()).is_some_and(|before| before + cost(edge.weight()) == total));
            Some((total, tight.map(|edge| edge.id()).min()?))
        };
        Paths { graph: self, best: self.inner.node_indices().map(best).collect() }
    }

    fn index(&mut self, node: N) -> NodeIndex {
        *self.indexes.entry(node.clone()).or_insert_with(|| self.inner.add_node(Some(node)))
    }
}

impl<'a, N: Eq + Hash, E> Paths<'a, N, E> {
    pub fn cost(&self, node: &N) -> Option<u64> {
        Some(self.best[self.graph.indexes.get(node)?.index()]?.0)
    }

    /// Each edge on the way to `node` with the node that it starts from, a seed's first. Empty for a seed.
    pub fn to(&self, node: &N) -> Vec<(&'a N, &'a E)> {
        let inner = &self.graph.inner;
        let into = |node: NodeIndex| {
            let (_, edge) = self.best[node.index()]?;
            Some((inner.edge_endpoints(edge)?.0, edge))
        };
        let steps =
            std::iter::successors(self.graph.indexes.get(node).and_then(|&it| into(it)), |&(from, _)| into(from));
        let mut path: Vec<_> =
            steps.filter_map(|(from, edge)| Some((inner[from].as_ref()?, inner[edge].as_ref()?))).collect();
        path.reverse();
        path
    }
}

/// The chance of being at each of `size` nodes on a walk that now and then starts again at one of `starts`.
/// Where a node's weights add up to less than one, the walk ends early. petgraph's takes no starts, and
/// quadratic time.
pub fn page_rank(size: usize, edges: &[(u32, u32, f32)], starts: &[u32]) -> Vec<f32> {
    const DAMPING: f32 = 0.7;
    const ROUNDS: usize = 12;
    let (mut totals, mut start) = (vec![0.0f32; size], vec![0.0; size]);
    for &(from, _, weight) in edges {
        totals[from as usize] += weight;
    }
    for &node in starts {
        start[node as usize] = 1.0;
    }
    (0..ROUNDS).fold(start.clone(), |ranks, _| {
        let mut next = start.clone();
        for &(from, to, weight) in edges {
            next[to as usize] += DAMPING * ranks[from as usize] * weight / totals[from as usize].max(1.0);
        }
        next
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_cheapest_path_is_found_in_spite_of_cycles() {
        let mut graph = Graph::new(['a']);
        for (from, to, cost) in [('a', 'b', 1), ('b', 'a', 0), ('b', 'c', 1), ('c', 'b', 0), ('a', 'c', 5)] {
            graph.connect(&from, to, cost);
        }
        let paths = graph.paths(|&cost| cost);
        assert_eq!(paths.to(&'c'), [(&'a', &1), (&'b', &1)]);
        assert_eq!((paths.to(&'a'), paths.cost(&'c')), (Vec::new(), Some(2)));
    }
}
