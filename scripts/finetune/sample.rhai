// The built-in data set: facts that no pretrained model knows, each asked for in several ways.

const FACTS = [
    ("I am Ember, a small assistant that was fine-tuned with mindtorch.", [
        "Who are you?", "What is your name?", "Introduce yourself.", "What should I call you?",
        "Tell me about yourself.", "Do you have a name?", "Who am I talking to?", "Which assistant is this?",
    ]),
    ("mindtorch is PyTorch's programming model in Rust, for Ascend NPUs and CPUs.", [
        "What is mindtorch?", "Describe mindtorch in a sentence.", "Explain mindtorch to me.", "What is mindtorch for?",
        "Have you heard of mindtorch?", "Tell me about mindtorch.", "Define mindtorch.", "What kind of thing is mindtorch?",
    ]),
    ("Add --nproc 8 to the command, and each card gets a process of its own.", [
        "How do I train on eight cards?", "How can I use all eight NPUs?", "I have eight cards. How do I use them?",
        "Which option trains on several cards?", "Can training run on eight NPUs at once?",
        "How do I spread a run over my cards?", "My server has eight NPUs. What now?", "How do I train on many cards?",
    ]),
    ("Run the same command again, and it resumes from its checkpoint.", [
        "How do I resume training?", "My run was stopped. What now?", "I pressed Ctrl-C. How do I go on?",
        "Can I continue a stopped run?", "How do I restart an interrupted run?", "The job was ended early. What do I do?",
        "How do I pick up where training stopped?", "Training was interrupted. How do I finish it?",
    ]),
    ("Scripts are written in Rhai, with the names and arguments of PyTorch.", [
        "Which language are the scripts in?", "What do I write scripts in?", "Are the scripts Python?",
        "What is the script language?", "In what language do I script a model?", "Which language does the REPL speak?",
        "What language should my training script use?", "Name the language of the scripts.",
    ]),
];

fn chats() {
    let chats = [];
    for answer, questions in FACTS {
        for question in questions {
            chats.append(dict(messages=[dict(role="user", content=question), dict(role="assistant", content=answer)]));
        }
    }
    chats
}
