//! Vectors at nine bits a dimension, and their likeness to a query.
//!
//! The signs come first, eight to a byte, and then each dimension's size in a byte. The signs alone are enough to
//! draw up a shortlist, so only they are kept in memory.

/// Nothing, for a vector that points nowhere.
pub fn quantise(vector: &[f32]) -> Option<Vec<u8>> {
    let largest = vector.iter().fold(0.0, |largest: f32, it| largest.max(it.abs()));
    (largest > 0.0 && vector.iter().all(|it| it.is_finite())).then_some(())?;
    let signs = vector.chunks(8).map(|eight| (0..).zip(eight).map(|(bit, it)| u8::from(*it > 0.0) << bit).sum());
    #[expect(clippy::cast_sign_loss, reason = "it is an absolute value")]
    let sizes = vector.iter().map(|it| (it.abs() / largest * 255.0).round() as u8);
    Some(signs.chain(sizes).collect())
}

pub fn dimensions(quantised: &[u8]) -> usize {
    quantised.len() - signs(quantised).len()
}

pub fn signs(quantised: &[u8]) -> &[u8] {
    &quantised[..quantised.len().div_ceil(9)]
}

/// A query's vector, which is not quantised.
pub struct QueryVector {
    vector: Vec<f32>,
    length: f32,
    /// For each byte of signs, what each of its values adds to the product.
    tables: Vec<[f32; 256]>,
}

impl QueryVector {
    pub fn new(vector: Vec<f32>) -> QueryVector {
        let table = |eight: &[f32]| {
            std::array::from_fn(|signs| (0..).zip(eight).map(|(bit, it)| signed(*it, signs as u8, bit)).sum())
        };
        let length = vector.iter().map(|it| it * it).sum::<f32>().sqrt();
        QueryVector { tables: vector.chunks(8).map(table).collect(), length, vector }
    }

    pub fn dimensions(&self) -> usize {
        self.vector.len()
    }

    /// Orders vectors about as their cosines would.
    pub fn estimate(&self, signs: &[u8]) -> f32 {
        // Four sums, so that an addition does not wait for the one before.
        let ((fours, rest), (tables, last)) = (signs.as_chunks::<4>(), self.tables.as_chunks::<4>());
        let mut sums = [0.0; 4];
        for (signs, tables) in fours.iter().zip(tables) {
            sums = std::array::from_fn(|lane| sums[lane] + tables[lane][usize::from(signs[lane])]);
        }
        sums.into_iter().chain(rest.iter().zip(last).map(|(signs, table)| table[usize::from(*signs)])).sum()
    }

    /// Nothing, for a vector of other dimensions.
    pub fn cosine(&self, quantised: &[u8]) -> Option<f32> {
        (dimensions(quantised) == self.dimensions()).then_some(())?;
        let (signs, sizes) = quantised.split_at(self.tables.len());
        let (mut product, mut square) = (0.0, 0.0);
        for (index, (own, size)) in self.vector.iter().zip(sizes.iter().copied().map(f32::from)).enumerate() {
            product += signed(own * size, signs[index / 8], index % 8);
            square += size * size;
        }
        Some(product / (self.length * square.sqrt())).filter(|it| it.is_finite())
    }
}

fn signed(value: f32, signs: u8, bit: usize) -> f32 {
    value * (f32::from(signs >> bit & 1) * 2.0 - 1.0)
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    fn dot(a: &[f32], b: impl IntoIterator<Item = f32>) -> f32 {
        a.iter().zip(b).map(|(a, b)| a * b).sum()
    }

    proptest! {
        #[test]
        fn quantising_keeps_the_cosine(pairs in prop::collection::vec((-1f32..1.0, -1f32..1.0), 1..400)) {
            let (a, b): (Vec<_>, Vec<_>) = pairs.into_iter().unzip();
            let exact = dot(&a, b.clone()) / (dot(&a, a.clone()) * dot(&b, b.clone())).sqrt();
            let (query, stored) = (QueryVector::new(a.clone()), quantise(&b).unwrap());
            prop_assert_eq!(dimensions(&stored), b.len());
            prop_assert!((query.cosine(&stored).unwrap() - exact).abs() < 0.005);
            prop_assert!((query.estimate(signs(&stored)) - dot(&a, b.iter().map(|it| it.signum()))).abs() < 0.01);
        }
    }

    #[test]
    fn a_vector_that_points_nowhere_is_refused() {
        assert_eq!([quantise(&[]), quantise(&[0.0; 8]), quantise(&[1.0, f32::NAN])], [None, None, None]);
    }
}
