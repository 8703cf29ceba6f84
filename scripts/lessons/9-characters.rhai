// A character model. A network learns which letter follows the last three
// in the names of the elements. Drawing letters from it, one after another,
// invents new names. A large language model writes in the same way.

const CONTEXT = 3;
const TEMPERATURE = 1.0;
torch.manual_seed(0);

let names = `hydrogen helium lithium beryllium boron carbon nitrogen oxygen
    fluorine neon sodium magnesium aluminium silicon phosphorus sulfur chlorine
    argon potassium calcium scandium titanium vanadium chromium manganese iron
    cobalt nickel copper zinc gallium germanium arsenic selenium bromine krypton
    rubidium strontium yttrium zirconium niobium molybdenum technetium ruthenium
    rhodium palladium silver cadmium indium tin antimony tellurium iodine xenon
    caesium barium lanthanum cerium samarium europium terbium holmium erbium
    hafnium tantalum tungsten rhenium osmium iridium platinum gold mercury
    thallium lead bismuth polonium astatine radon francium radium thorium uranium`.split();

// A letter's number is its place here. The dot is before and after a name.
let letters = list(".abcdefghijklmnopqrstuvwxyz");
let (contexts, nexts) = ([], []);
for name in names {
    let numbers = [0] * CONTEXT + [letters.index(letter) for letter in name] + [0];
    for end in CONTEXT..len(numbers) {
        contexts.append(numbers[end - CONTEXT:end]);
        nexts.append(numbers[end]);
    }
}
let (inputs, answers) = (torch.tensor(contexts), torch.tensor(nexts));

let model = nn.Sequential(
    nn.Embedding(len(letters), 8), nn.Flatten(),
    nn.Linear(CONTEXT * 8, 48), nn.Tanh(), nn.Linear(48, len(letters))
);

// Softmax turns the scores into chances, and one letter is drawn by them.
fn invent() {
    let (name, context) = ("", [0] * CONTEXT);
    while len(name) < 14 {
        let chances = (model(torch.tensor([context]))[0] / TEMPERATURE).softmax(0);
        let drawn = torch.multinomial(chances, 1).item();
        if drawn == 0 { break; }
        name += letters[drawn];
        context = context[1:] + [drawn];
    }
    name
}
print("before training:", invent(), invent(), invent());

let optimizer = torch.optim.Adam(model.parameters(), lr=0.01);
let losses = [];
for step in progress(0..300) {
    let batch = torch.randint(len(inputs), [64]);
    optimizer.zero_grad();
    let loss = F.cross_entropy(model(inputs[batch]), answers[batch]);
    loss.backward();
    optimizer.step();
    losses.append(loss.item());
}
plot(losses, title="surprise at the next letter", xlabel="step");

print("after training:");
for attempt in 0..12 {
    let name = invent();
    print(`  ${name:16}${if name in names { "real" } else { "invented" }}`);
}

// Try: a TEMPERATURE of 0.3, which repeats the likeliest names, and one of
// 3, which gives nonsense. Then put words of your own in `names`, from a to z.
