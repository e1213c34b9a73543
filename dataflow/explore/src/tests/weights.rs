//! EXDF, SXDF and CXDF.

use super::*;
use crate::weights::files::{File, Side};

const ACTIONS: File = File::Actions(Side::Cpu);

fn model() -> Model {
    let mut script = Script::default();
    script.actor("top.source", 0, &[&[1], &[2]]);
    script.actor("sink", 1, &[&[1]]);
    script.link((0, 0), (1, 0));
    script.model
}

#[test]
fn weights_are_read_as_they_were_written() {
    let mut model = model();
    model.nodes[1].name = "<a & \"b\">".into();
    let mut written = super::weights(&model, &[0.1, 1234.5]);
    written.gpu[0] = Some(Costs { actions: vec![1e-3, 7.0], call: 2e4 });
    written.links[0] = [0.25, 3.0];
    written.platform.0[Term::Wake as usize] = 4321.0;
    let mut read = Weights::blank(&model);
    for file in File::ALL {
        read.read(file, &written.text(file, &model).unwrap(), &model).unwrap();
    }
    assert_eq!(read, written);
}

#[test]
fn other_tools_count_cycles_and_give_a_choice_for_each_pair_of_actions() {
    let (model, mut weights) = (model(), Weights::blank(&model()));
    let actions = "\u{feff}<network>\r\n<actor id='top_source' frequency='2000000'>\r\n\
        <action id='a0' clockcycles='100' clockcycles-min='90'/></actor>\
        <actor id='sink'><action id='a0' clockcycles='1'/></actor></network>";
    let choices = "<network><actor id='top_source'><scheduling source='' target='a0' clockcycles='30'/>\
        <scheduling source='a0' target='a0' clockcycles='4'/><scheduling source='a1' target='a0' clockcycles='8'/>\
        </actor></network>";
    let buffers = "<communication><buffer source-actor='top_source' source-port='P0' target-actor='sink' target-port='P0'>\
        <memory level='L1'><read type='hit' percentage='0.75' latency='2'/></memory>\
        <memory level='RAM'><read type='hit' percentage='0.25' latency='10'/></memory></buffer></communication>";
    for (file, text) in [(ACTIONS, actions), (File::Scheduling(Side::Cpu), choices), (File::Communication, buffers)] {
        weights.read(file, text, &model).unwrap();
    }
    assert_eq!(weights.cpu[0], Costs { actions: vec![56.0, 50.0], call: 30.0 });
    assert_eq!(weights.links[0][0], 4.0);
}

#[test]
fn a_faulty_file_gets_its_line_and_its_cause() {
    let error = |actors: &str| {
        let text = format!("<network>\n{actors}</network>");
        Weights::blank(&model()).read(ACTIONS, &text, &model()).unwrap_err().to_string()
    };
    assert_eq!(error("<actor id='sinc'/>"), "line 2: there is no actor `sinc` (did you mean `sink`?)");
    assert_eq!(error("<actor id='top.source'/>"), "line 1: there are no weights for `top.source`");
    for number in ["-1", "NaN", "inf", "fast"] {
        let found = error(&format!("<actor id='sink'>\n<action id='a0' clockcycles='{number}'/></actor>"));
        assert_eq!(found, format!("line 3: `{number}` is no number from 0 to 1e18"));
    }
}
