// The side of model_round_trip.py that runs here. Each job's folder gets our results for the model that transformers
// saved, and a model that is made here, with its results.

fn run(job, model, device) {
    let stored = torch.load(`${job.folder}/inputs.pt`, map_location=device);
    let output = model.eval()(output_hidden_states=True, **stored.inputs);
    let found = dict(hidden_states=torch.stack(output.hidden_states));
    for name in output.keys().filter(|name| name != "hidden_states") {
        found[name] = output[name];
    }
    (if output.loss == None { output.last_hidden_state.sin().mean() } else { output.loss }).backward();
    for name, parameter in model.named_parameters() {
        if parameter.grad != None {
            found[`grad.${name}`] = parameter.grad;
        }
    }
    if len(stored.prompts) > 0 {
        torch.manual_seed(0);
        found["generated"] = model.generate(**stored.prompts);
    }
    found
}

let device = arg("device", "cpu");
for job in json.load(open(arg("jobs", "jobs.json"))) {
    let auto = getattr(transformers, job.auto_class);
    let model = auto.from_pretrained(`${job.folder}/theirs`, device_map=device);
    if job.lora != None {
        model = peft.PeftModel.from_pretrained(model, `${job.folder}/theirs/adapter`, is_trainable=True);
    }
    torch.save(run(job, model, device), `${job.folder}/theirs.pt`);

    model = auto.from_config(transformers.AutoConfig.for_model(job.model_type, **job.settings)).to(device);
    for name in job.generation.keys() {
        setattr(model.generation_config, name, job.generation[name]);
    }
    for parameter in model.parameters() {
        parameter.data.add_(torch.randn_like(parameter) * job.spread);
    }
    model.save_pretrained(`${job.folder}/ours`, max_shard_size=job.shard_size);
    if job.lora != None {
        model = peft.get_peft_model(model, peft.LoraConfig(**job.lora));
        for parameter in model.parameters().filter(|parameter| parameter.requires_grad) {
            parameter.data.add_(torch.randn_like(parameter) * job.spread);
        }
        model.save_pretrained(`${job.folder}/ours/adapter`);
    }
    torch.save(run(job, model, device), `${job.folder}/ours.pt`);
}
