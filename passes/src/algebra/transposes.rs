//! Folds a transposition or a copy into the operations that read it. Two transpositions so cancel.

use itertools::Itertools;
use raise_isl::Set;
use raise_matchers::Verdict;
use raise_scop::{ExprKind, Origin};

use super::temporaries::{Fate, discard, fate, is_undisturbed, readers, uncovered, writers};
use crate::draft::{Draft, Writing, are_together};
use crate::note::Kind;
use crate::{Note, Result};

pub fn fold(draft: &mut Draft) -> Result<()> {
    for number in draft.raised.iter().map(|raised| raised.statement).collect_vec() {
        fold_one(draft, draft.position(number)?)?;
    }
    Ok(())
}

fn fold_one(draft: &mut Draft, position: usize) -> Result<()> {
    let (scop, copy) = (&draft.scop, draft.scop.statements[position].clone());
    let (array, users) = (copy.target.array, readers(scop, copy.target.array));
    let (Some(raised), ExprKind::Element(source)) = (draft.operation(&copy), &copy.value.kind) else { return Ok(()) };
    let is_plain = source.array != array && !matches!(scop.array(source.array).origin, Origin::Rows(_));
    if !is_plain || fate(scop, array) != Fate::Dead || writers(scop, array) != [position] || users.is_empty() {
        return Ok(());
    }
    let (depth, mut gap, mut rewritten) = (raised.depth, Set::empty(), Vec::new());
    for user in users {
        let original = &scop.statements[user];
        let is_ready = are_together(&copy, original, depth) && is_undisturbed(scop, position, user, depth);
        // Plain loops keep the copy, which their author made for its layout.
        let Some(operation) = draft.operation(original).filter(|_| is_ready) else { return Ok(()) };
        let mut values = Vec::new();
        for read in original.value.elements().filter(|element| element.array == array).unique() {
            let Some(writing) = Writing::of(scop, &copy, depth, read) else { return Ok(()) };
            let Some(missing) = uncovered(scop, original, &copy, depth, &writing)? else { return Ok(()) };
            gap = gap.union(&missing);
            values.push((scop.read(read.clone()), writing.value(&copy.value)));
        }
        let mut statement = original.clone();
        statement
            .value
            .replace(&mut |part| values.iter().find(|(read, _)| read == part).map(|(_, value)| value.clone()));
        let Verdict::Match(found) = draft.examine(&statement, operation.depth)? else { return Ok(()) };
        rewritten.push((user, statement, operation.depth, found, operation.pays.clone()));
    }
    for (user, mut statement, depth, found, pays) in rewritten {
        draft.record(&mut statement, depth, found, pays);
        draft.scop.statements[user] = statement;
    }
    draft.notes.push(Note { span: copy.span, kind: Kind::Folded { dropped: draft.scop.array(array).name.clone() } });
    discard(draft, array, &gap)
}
