//! The well-known data sets that fit in memory.

use std::path::Path;

use super::cifar;
use super::prepare::{Preparation, about_classes};
use crate::base::{DType, Result, Tracer, ensure, error, named};
use crate::data::Dataset;
use crate::data::idx::{holds_idx, read_part};
use crate::tensor::Tensor;
use crate::value::{Object, Value};

const CIFAR_CLASSES: &str = "airplane,automobile,bird,cat,deer,dog,frog,horse,ship,truck";
const DIGIT_CLASSES: &str = "0 - zero,1 - one,2 - two,3 - three,4 - four,5 - five,6 - six,7 - seven,8 - eight,9 - nine";
const FASHION_CLASSES: &str = "T-shirt/top,Trouser,Pullover,Dress,Coat,Sandal,Shirt,Sneaker,Bag,Ankle boot";

/// Labelled images in memory. A sample is `[image, class]`, and its image goes from 0 to 1 before any `transform`.
#[derive(Clone, Debug)]
pub struct ImageSet {
    /// uint8 of shape `[count, channels, height, width]`.
    images: Tensor,
    labels: Tensor,
    classes: Vec<String>,
    preparation: Preparation,
}

impl ImageSet {
    fn new((images, labels): (Tensor, Tensor), classes: &str, transform: Option<Object>) -> Self {
        let classes = classes.split(',').map(String::from).collect();
        Self { images, labels, classes, preparation: Preparation::new(transform) }
    }

    /// The training or test part of CIFAR-10, in its version for Python or its binary one.
    ///
    /// `root` holds the `.tar.gz` or the folder that it unpacks to, or is one of them.
    pub fn cifar10(root: impl AsRef<Path>, train: bool, transform: Option<Object>) -> Result<Self> {
        named("CIFAR10", || Ok(Self::new(cifar::read(root.as_ref(), train)?, CIFAR_CLASSES, transform)))
    }

    /// The training or test part of MNIST, from IDX files in `root` or in `MNIST/raw` below it.
    pub fn mnist(root: impl AsRef<Path>, train: bool, transform: Option<Object>) -> Result<Self> {
        Ok(Self::new(read_idx(root.as_ref(), "MNIST", train)?, DIGIT_CLASSES, transform))
    }

    /// The training or test part of Fashion-MNIST, from IDX files in `root` or in `FashionMNIST/raw` below it.
    pub fn fashion_mnist(root: impl AsRef<Path>, train: bool, transform: Option<Object>) -> Result<Self> {
        Ok(Self::new(read_idx(root.as_ref(), "FashionMNIST", train)?, FASHION_CLASSES, transform))
    }

    /// What turns each class into a sample's target.
    #[must_use]
    pub fn target_transform(mut self, transform: Option<Object>) -> Self {
        self.preparation.target_transform = transform;
        self
    }

    /// The names of the classes, in the order of their ids.
    pub fn classes(&self) -> &[String] {
        &self.classes
    }
}

fn read_idx(root: &Path, name: &'static str, train: bool) -> Result<(Tensor, Tensor)> {
    named(name, || {
        let usual = root.join(name).join("raw");
        let folder = [usual.clone(), root.join("raw"), root.into()].into_iter().find(|folder| holds_idx(folder));
        let absent = || error!(Io, "{root:?} holds no {name}, and nothing is downloaded; put its files in {usual:?}");
        let (images, labels) = read_part(&folder.ok_or_else(absent)?, train)?;
        let [count, height, width] = images.shape;
        let labels = Tensor::from_slice(&labels.bytes, count)?.to(DType::Int64)?;
        Ok((Tensor::from_slice(&images.bytes, [count, 1, height, width])?, labels))
    })
}

impl Dataset for ImageSet {
    fn len(&self) -> Result<usize> {
        self.images.size(0)
    }

    fn get(&self, index: usize) -> Result<Value> {
        ensure!(index < self.len()?, Index, "there is no sample {index} among {}", self.len()?);
        let image = self.preparation.pipeline.run(self.images.select(0, index as i64)?.into())?;
        self.preparation.labelled(image, self.labels.select(0, index as i64)?.item::<i64>()?.into())
    }

    fn is_portable(&self) -> bool {
        self.preparation.is_portable()
    }

    fn trace(&self, tracer: &mut Tracer) {
        self.preparation.trace(tracer);
    }

    /// torchvision has tensors for grey images, and for coloured ones an array with the channels last and a list.
    fn attribute(&self, name: &str) -> Option<Value> {
        match (name, self.images.shape()[1]) {
            ("data", 1) => self.images.select(1, 0).ok().map(Value::from),
            ("data", _) => self.images.permute([0, 2, 3, 1]).ok().map(Value::from),
            ("targets", 1) => Some((&self.labels).into()),
            ("targets", _) => self.labels.to_vec::<i64>().ok().map(Value::from),
            _ => about_classes(&self.classes, name),
        }
    }
}
