//! `instanceData[LANE]=…`: one lane of `float4[] primvars:instanceData`.

use usdlook_geom::Primvar;
use usdlook_material::{is_material, is_shader};
use usdlook_sdf::{Components, Role, Scalar, Token, TypedValue, Value, ValueType, token};
use usdlook_stage::{Prim, Time};

use super::{Plan, Planner, set};
use crate::refusal::Result;
use crate::{INSTANCE_LANES, Literal, RefusalKind};

pub(super) const INSTANCE_DATA: &str = "primvars:instanceData";
const LANE: ValueType = ValueType::vector(Scalar::Float, 4, Role::None);

/// The attribute that gives `prim` its instance data, its own or an ancestor's.
pub(super) fn source(prim: Prim<'_>) -> Option<usdlook_stage::Property<'_>> {
    Some(Primvar::find(prim, Token::new(INSTANCE_DATA))?.attribute)
}

/// A lane, or one component of it.
#[derive(Clone, Copy)]
pub(super) struct Slot {
    lane: usize,
    component: Option<usize>,
}

impl Slot {
    /// `None` for a name that is not about instance data.
    pub(super) fn parse(name: &str) -> Result<Option<Self>> {
        let Some(rest) = name.strip_prefix("instanceData").filter(|rest| rest.is_empty() || rest.starts_with('['))
        else {
            return Ok(None);
        };
        let slot = rest.strip_prefix('[').and_then(|rest| rest.split_once(']')).and_then(|(lane, component)| {
            let index = [".x", ".y", ".z", ".w"].iter().position(|&known| known == component);
            let lane = lane.parse().ok().filter(|&lane| lane < INSTANCE_LANES)?;
            (component.is_empty() || index.is_some()).then_some(Self { lane, component: index })
        });
        slot.map(Some).ok_or_else(|| {
            RefusalKind::UnknownName
                .because(format!("`{name}` is not a lane of the instance data"))
                .help("the lanes are `instanceData[0]` to `instanceData[3]`, and one component is `instanceData[0].x`")
        })
    }
}

impl<'s> Planner<'s> {
    pub(super) fn set_instance_data(&self, prim: Prim<'s>, slot: Slot, typed: &Literal) -> Result<Plan> {
        if is_material(prim) || is_shader(prim) || prim.is_a(token!("PointInstancer")) {
            let message = format!("instance data is set on a gprim or a prim above it, not on a {}", prim.type_name());
            return Err(RefusalKind::Conflict.because(message));
        }
        let name = Token::new(INSTANCE_DATA);
        let present = Primvar::find(prim, name);
        let unusable = |found: &Primvar| {
            found.interpolation_token() != "constant" || found.attribute.ty() != Some(LANE.array_of())
        };
        if let Some(found) = present.filter(unusable) {
            let message = format!("`{}` is not a constant `float4[]`", found.attribute.path());
            return Err(RefusalKind::Conflict.because(message).at(found.attribute.location()));
        }
        if let Some(indices) = present.and_then(Primvar::indices) {
            let message = format!("`{}` says which value each lane takes", indices.path());
            return Err(RefusalKind::Conflict.because(message).at(indices.location()).help("remove the indices first"));
        }
        let given =
            typed.to_typed_in_value(if slot.component.is_some() { ValueType::single(Scalar::Float) } else { LANE });
        let given = given.map_err(|refusal| match slot.component {
            None => refusal.help(format!("a lane is four numbers; `instanceData[{}].x=…` sets one of them", slot.lane)),
            Some(_) => refusal,
        })?;
        let given = given.typed().ok_or_else(|| RefusalKind::BadValue.because("a lane cannot be `None`"))?.floats();
        // The other lanes keep what the prim has now, its own or inherited.
        let time = self.options.time.map_or(Time::EARLIEST, Time::At);
        let mut numbers = present
            .and_then(|found| found.attribute.value(time))
            .map(|value| value.floats().to_vec())
            .unwrap_or_default();
        numbers.resize(numbers.len().max((slot.lane + 1) * 4), 0.0);
        numbers[slot.lane * 4 + slot.component.unwrap_or(0)..][..given.len()].copy_from_slice(&given);
        let value = Value::Typed(TypedValue { ty: LANE.array_of(), components: Components::Float(numbers.into()) });
        let attribute = set::Slot { owner: prim, name, ty: LANE.array_of(), uniform: false };
        let mut plan = Plan::new(prim.path().property(name));
        self.write_value(&self.own_site(prim, self.deciding_opinion(attribute))?, attribute, &value, &mut plan)?;
        let shadowing =
            prim.descendants().skip(1).find(|inner| inner.attribute(name).is_some_and(|own| own.has_value()));
        plan.notes
            .extend(shadowing.map(|inner| format!("`{}` has instance data of its own, which it keeps", inner.path())));
        Ok(plan)
    }
}
