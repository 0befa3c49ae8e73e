//! Where a PointInstancer puts its prototypes.

use std::sync::{Arc, OnceLock};

use glam::{Affine3A, Quat, Vec3};
use rustc_hash::FxHashSet;
use usdlook_sdf::{Path, Token, Value, field, token};
use usdlook_stage::{Prim, Time};

use crate::error::Result;
use crate::motion::{Motion, last_sample};
use crate::transform::rotation;
use crate::values::{decode, ints, tuples, vectors};
use crate::{Array, GeomFault, Interpolation, Misfit, Primvar, PrimvarOrigin, telling_times};

#[derive(Clone)]
pub struct Instancer<'s> {
    pub prim: Prim<'s>,
    /// Listed when first needed, since each prototype makes an instancer of its own to ask for a primvar.
    prototypes: Arc<OnceLock<Vec<Path>>>,
    prototype_indices: Option<Array<'s>>,
    positions: Option<Array<'s>>,
    orientations: Option<Array<'s>>,
    scales: Option<Array<'s>>,
    ids: Option<Array<'s>>,
}

/// One visible instance.
#[derive(Clone, Copy)]
pub struct Placement {
    /// Its place in the instancer's arrays.
    pub index: usize,
    /// In the space of the instancer.
    pub transform: Affine3A,
}

impl<'s> Instancer<'s> {
    pub fn new(prim: Prim<'s>) -> Self {
        let array = |name| Array::named(prim, name);
        let precise = array(token!("orientationsf")).filter(|array| array.attribute.len(Time::EARLIEST) != Some(0));
        Self {
            prim,
            prototypes: Arc::default(),
            prototype_indices: array(token!("protoIndices")),
            positions: array(token!("positions")),
            orientations: precise.or(array(token!("orientations"))),
            scales: array(token!("scales")),
            ids: array(token!("ids")),
        }
    }

    /// The instancers above a prim, outermost first. Prototypes are usually kept below their instancer.
    pub fn above(prim: Prim<'s>) -> Vec<Self> {
        let above = prim.enclosing().filter(|above| above.is_a(token!("PointInstancer")));
        let mut instancers: Vec<Self> = above.map(Self::new).collect();
        instancers.reverse();
        instancers
    }

    fn prototypes(&self) -> &[Path] {
        self.prototypes.get_or_init(|| {
            let list = self.prim.relationship(token!("prototypes"));
            list.iter().flat_map(|list| list.targets()).map(|target| target.path).collect()
        })
    }

    fn count(&self, time: Time) -> usize {
        self.prototype_indices.and_then(|indices| indices.attribute.len(time)).unwrap_or(0)
    }

    /// The root of a prototype, by its index.
    pub fn prototype(&self, index: usize) -> Result<'s, Prim<'s>> {
        let at_list = |fault: GeomFault| fault.at_name(self.prim, token!("prototypes"));
        let Some(&path) = self.prototypes().get(index) else {
            return Err(at_list(GeomFault::PrototypeIndex { index: index as i64, count: self.prototypes().len() }));
        };
        if self.prim.path().starts_with(path) {
            return Err(at_list(GeomFault::OwnPrototype));
        }
        self.prim.stage().prim(path).ok_or_else(|| at_list(GeomFault::MissingPrototype(path)))
    }

    /// Whether the arrays agree at every time, and each prototype that is used exists.
    pub fn check(&self) -> Result<'s, ()> {
        let mut is_used = vec![false; self.prototypes().len()];
        for time in telling_times([self.prototype_indices]) {
            for index in self.prototype_of_each(time)? {
                is_used[index] = true;
            }
        }
        for time in telling_times([self.prototype_indices, self.positions, self.orientations, self.scales, self.ids]) {
            self.check_lengths(time)?;
        }
        for index in (0..is_used.len()).filter(|&index| is_used[index]) {
            self.prototype(index)?;
        }
        self.check_primvars()
    }

    fn check_lengths(&self, time: Time) -> Result<'s, ()> {
        let expected = self.count(time);
        let length = |array: Option<Array>| array.and_then(|array| array.attribute.len(time)).unwrap_or(0);
        if expected == 0 {
            return Ok(());
        }
        if length(self.positions) == 0 {
            return Err(GeomFault::NoPositions.at_name(self.prim, token!("positions")));
        }
        for array in [self.positions, self.orientations, self.scales, self.ids].into_iter().flatten() {
            let found = length(Some(array));
            if found != 0 && found != expected {
                let name = array.attribute.name();
                return Err(GeomFault::InstanceCount { name, expected, found }.at(array.attribute));
            }
        }
        Ok(())
    }

    fn prototype_of_each(&self, time: Time) -> Result<'s, Vec<usize>> {
        let count = self.prototypes().len();
        let mut prototypes = Vec::new();
        for &index in ints(&decode(self.prototype_indices, time)?) {
            if index as u64 >= count as u64 {
                return Err(GeomFault::PrototypeIndex { index, count }.at_name(self.prim, token!("protoIndices")));
            }
            prototypes.push(index as usize);
        }
        Ok(prototypes)
    }

    /// The arrays of numbers that place its instances.
    pub fn placing_arrays(&self) -> impl Iterator<Item = Array<'s>> + use<'s> {
        let rates = [token!("velocities"), token!("accelerations"), token!("angularVelocities")];
        let rates = rates.map(|name| Array::named(self.prim, name));
        [self.positions, self.orientations, self.scales].into_iter().chain(rates).flatten()
    }

    /// The visible instances of each prototype.
    pub fn placements(&self, time: Time) -> Result<'s, Vec<Vec<Placement>>> {
        self.check_lengths(time)?;
        let [velocities, spins] =
            [token!("velocities"), token!("angularVelocities")].map(|name| Array::named(self.prim, name));
        let (shift, spin) = (Motion::of(self.positions, velocities, time), Motion::of(self.orientations, spins, time));
        // Where there are rates, OpenUSD interpolates nothing, since an index may mean another instance at each sample.
        let read_at = |array| if shift.is_some() || spin.is_some() { last_sample(array, time) } else { time };
        let mut positions = vectors(self.positions, read_at(self.positions))?;
        let mut turns = quaternions(self.orientations, read_at(self.orientations))?;
        let scales = vectors(self.scales, read_at(self.scales))?;
        if let Some(shift) = shift {
            shift.move_on(&mut positions, Array::named(self.prim, token!("accelerations")), time)?;
        }
        if let Some(spin) = spin {
            spin.turn_on(&mut turns)?;
        }
        let ids = decode(self.ids, time)?;
        let hidden = self.hidden_ids(time);
        let mut placements = vec![Vec::new(); self.prototypes().len()];
        for (index, (prototype, position)) in self.prototype_of_each(time)?.into_iter().zip(positions).enumerate() {
            if hidden.contains(ints(&ids).get(index).unwrap_or(&(index as i64))) {
                continue;
            }
            let turn = turns.get(index).copied().unwrap_or_default();
            let scale = scales.get(index).copied().unwrap_or(Vec3::ONE);
            let transform = Affine3A::from_scale_rotation_translation(scale, turn, position);
            placements[prototype].push(Placement { index, transform });
        }
        Ok(placements)
    }

    fn hidden_ids(&self, time: Time) -> FxHashSet<i64> {
        let mut inactive = Vec::new();
        for opinion in self.prim.opinions().rev() {
            let listed = field(&opinion.spec.metadata, token!("inactiveIds")).map(|field| &field.value);
            if let Some(Value::ListOp(op)) = listed {
                op.apply(&mut inactive, |item| item.value.as_int(), |&id| id);
            }
        }
        let invisible = self.prim.attribute(token!("invisibleIds")).and_then(|ids| ids.value(time));
        ints(&invisible).iter().copied().chain(inactive).collect()
    }

    /// What the instancer's own primvar of this name gives the prototypes. `depth` is handed on.
    pub(crate) fn primvar(&self, name: Token, depth: usize, time: Time) -> Result<'s, Option<PrimvarOrigin<'s>>> {
        let Some(source) = Primvar::own(self.prim, name).and_then(|primvar| primvar.numbers(time)) else {
            return Ok(None);
        };
        let count = self.count(time);
        let is_for_all = matches!(source.interpolation, Interpolation::Constant | Interpolation::Uniform);
        let name = source.counted().name();
        match source.misfit(count, time) {
            // Files often leave the interpolation unset, so an element for each instance counts whatever it is.
            None => Ok(Some(PrimvarOrigin::Instancer { depth, source })),
            Some(_) if is_for_all || count == 0 => Ok(Some(PrimvarOrigin::Constant(source))),
            Some(misfit) if misfit.is_drawable() => Ok(Some(PrimvarOrigin::Instancer { depth, source })),
            Some(Misfit::Count { found, expected }) => {
                Err(GeomFault::InstanceCount { name, expected, found }.at(source.counted()))
            }
            Some(misfit) => Err(GeomFault::Primvar(name, misfit).at(source.counted())),
        }
    }

    /// Whether each of its primvars suits the number of instances at every time.
    fn check_primvars(&self) -> Result<'s, ()> {
        let is_primvar = |name: Token| name.starts_with("primvars:") && !name.ends_with(":indices");
        for attribute in self.prim.properties_where(is_primvar) {
            let Some(source) = (Primvar { attribute }).source() else { continue };
            for time in telling_times([self.prototype_indices, Some(source.values), source.indices]) {
                self.primvar(attribute.name(), 0, time)?;
            }
        }
        Ok(())
    }
}

fn quaternions<'s>(array: Option<Array<'s>>, time: Time) -> Result<'s, Vec<Quat>> {
    let elements = decode(array, time)?.as_ref().map(tuples::<4>).unwrap_or_default();
    Ok(elements.into_iter().map(|turn| rotation(turn.map(f64::from)).as_quat()).collect())
}
