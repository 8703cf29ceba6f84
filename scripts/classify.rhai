// Says what is in a photo, with a pretrained ResNet-18.
//
//     mindtorch-repl scripts/classify.rhai --image FILE [--model timm/resnet18.a1_in1k] [--top 5] [--device cpu]
//
// That model does not list its classes, so their names come from the configuration of --names, another ImageNet model.

import "models/resnet" as resnet;

let image = read_image(arg("image"), mode="rgb", apply_exif_orientation=true);
let device = arg("device", if torch.npu.is_available() { "npu" } else { "cpu" });
let (model, settings) = resnet::load(arg("model", "timm/resnet18.a1_in1k"), device);
let names = parse_json(read_text(hub.download(arg("names", "microsoft/resnet-50"), "config.json"))).id2label;

let chances = with torch.no_grad() { model(resnet::prepare(image, settings).to(device))[0].softmax(0) };
let (best, classes) = chances.topk(arg("top", 5));
for chance, id in zip(best.tolist(), classes.tolist()) {
    print(`${chance:>6.1%}  ${names[str(id)]}`);
}
