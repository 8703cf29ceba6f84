//! Running a transform's steps.

use std::fmt;
use std::ops::Range;

use super::picture::{Form, to_picture, to_tensor};
use super::transform::{Action, Transform};
use crate::base::{Result, Tracer, named};
use crate::tensor::Tensor;
use crate::value::{Arguments, Object, ObjectType, Value};

/// The steps of a transform, with no `Compose` left among them.
#[derive(Clone, Debug)]
pub(in crate::data) struct Pipeline {
    steps: Vec<Transform>,
    /// How many come before `ToTensor`.
    on_pictures: usize,
}

fn flatten(transform: &Transform, steps: &mut Vec<Transform>) {
    match &transform.action {
        Action::Compose(parts) => parts.iter().for_each(|part| flatten(part, steps)),
        _ => steps.push(transform.clone()),
    }
}

fn is_to_tensor(step: &Transform) -> bool {
    matches!(step.action, Action::ToTensor)
}

impl Pipeline {
    fn of(transform: &Transform) -> Self {
        let mut steps = Vec::new();
        flatten(transform, &mut steps);
        Self { on_pictures: steps.iter().position(is_to_tensor).unwrap_or(0), steps }
    }

    /// For images as they are stored. A transform without `ToTensor` gets them from 0 to 1.
    pub fn for_data_set(transform: Option<Object>) -> Self {
        let mut pipeline = transform
            .map_or(Self { steps: Vec::new(), on_pictures: 0 }, |transform| Self::of(&Transform::of(transform)));
        if !pipeline.steps.iter().any(is_to_tensor) {
            pipeline.steps.insert(0, Transform::to_tensor());
        }
        pipeline
    }

    /// Whether it has no step that may be a script's.
    pub fn is_portable(&self) -> bool {
        !self.steps.iter().any(|step| matches!(step.action, Action::Call(_)))
    }

    fn head_length(&self) -> usize {
        self.steps.iter().take_while(|step| matches!(step.action, Action::Fixed(_) | Action::ToTensor)).count()
    }

    /// The first steps, which any thread can run at any time, since they draw nothing.
    pub fn head(&self) -> Self {
        Self { steps: self.steps[..self.head_length()].to_vec(), on_pictures: self.on_pictures }
    }

    pub fn run(&self, image: Value) -> Result<Value> {
        self.run_steps(0..self.steps.len(), image)
    }

    /// Goes on from what [`Pipeline::head`] gave.
    pub fn run_rest(&self, image: Value) -> Result<Value> {
        self.run_steps(self.head_length()..self.steps.len(), image)
    }

    fn run_steps(&self, mut positions: Range<usize>, image: Value) -> Result<Value> {
        positions.try_fold(image, |image, position| {
            let step = &self.steps[position];
            named(step.name, || run_step(step, image, position < self.on_pictures))
        })
    }

    pub fn trace(&self, tracer: &mut Tracer) {
        self.steps.iter().for_each(|step| step.trace_calls(tracer));
    }
}

fn run_step(step: &Transform, image: Value, is_picture: bool) -> Result<Value> {
    let for_user = |image: Value| match image {
        Value::Tensor(picture) if is_picture => to_tensor(&picture).map(Value::from),
        other => Ok(other),
    };
    Ok(match &step.action {
        Action::Fixed(change) | Action::Random(change) => match is_picture {
            true => change(&to_picture(&image.into_tensor()?)?, Form::Picture)?.into(),
            false => change(&image.into_tensor()?, Form::Tensor)?.into(),
        },
        Action::ToTensor => to_tensor(&image.into_tensor()?)?.into(),
        Action::Call(function) => function.call(&[for_user(image)?])?,
        Action::Compose(_) => Pipeline::of(step).run(image)?,
    })
}

impl Transform {
    /// The changed image. Random transforms draw from the default generator.
    pub fn apply(&self, image: &Tensor) -> Result<Tensor> {
        Pipeline::of(self).run(image.into())?.into_tensor()
    }
}

impl ObjectType for Transform {
    fn type_name(&self) -> &'static str {
        "Transform"
    }

    fn class_name(&self) -> &str {
        self.name
    }

    fn repr(&self, _: &Object, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{self}")
    }

    fn is_callable(&self) -> bool {
        true
    }

    fn call(&self, _: &Object, arguments: Arguments<'_>) -> Result<Value> {
        let image = crate::signature::setting("img", arguments.bind(["img"])?[0].cloned())?;
        Pipeline::of(self).run(image)
    }

    fn trace(&self, tracer: &mut Tracer) {
        self.trace_calls(tracer);
    }
}

impl From<Transform> for Object {
    fn from(transform: Transform) -> Self {
        Self::new(transform)
    }
}

impl From<Transform> for Value {
    fn from(transform: Transform) -> Self {
        Object::new(transform).into()
    }
}
