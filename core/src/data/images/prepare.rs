//! What a data set of images does to each sample.

use crate::base::{Result, Tracer};
use crate::data::transforms::Pipeline;
use crate::value::{Dict, Object, Value};

#[derive(Clone, Debug)]
pub(super) struct Preparation {
    pub pipeline: Pipeline,
    pub target_transform: Option<Object>,
}

impl Preparation {
    pub fn new(transform: Option<Object>) -> Self {
        Self { pipeline: Pipeline::for_data_set(transform), target_transform: None }
    }

    pub fn is_portable(&self) -> bool {
        self.pipeline.is_portable() && self.target_transform.is_none()
    }

    /// The sample, of an image that has been through the pipeline.
    pub fn labelled(&self, image: Value, class: Value) -> Result<Value> {
        let target = match &self.target_transform {
            Some(transform) => transform.call(&[class])?,
            None => class,
        };
        Ok((image, target).into())
    }

    pub fn trace(&self, tracer: &mut Tracer) {
        self.pipeline.trace(tracer);
        self.target_transform.iter().for_each(|transform| transform.trace(tracer));
    }
}

/// The attributes that name a data set's classes.
pub(super) fn about_classes(classes: &[String], name: &str) -> Option<Value> {
    match name {
        "classes" => Some(classes.to_vec().into()),
        "class_to_idx" => Some(classes.iter().map(String::as_str).zip(0_i64..).collect::<Dict>().into()),
        _ => None,
    }
}
