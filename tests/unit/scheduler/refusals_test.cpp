#include <diorama/limits.hpp>

#include "tests/unit/scheduler/world.hpp"

namespace diorama::server {
namespace {

struct Refusal {
    std::string json;
    std::string field;
    Errc code = Errc::invalid_argument;
};

void check_refusals(World& world, const std::string& before, const std::vector<Refusal>& refusals) {
    for (const auto& [json, field, code] : refusals) {
        const Error error = world.refusal(before + json + "}");
        CAPTURE(json, error.message);
        CHECK(error.code == code);
        CHECK(error.field == field);
    }
}

}  // namespace

TEST_CASE("a bad action is refused with the path of its fault") {
    World world;
    const std::string wait = "{'type':'delay','duration':1}";
    const std::string endless = "{'type':'repeat_forever','action':" + wait + "}";
    check_refusals(
        world, "{'op':'run_action','node':'a','action':",
        {
            {"{}", "action.type"},
            {"{'type':'delay'}", "action.duration"},
            {"{'type':'delay','duration':-1}", "action.duration"},
            {"{'type':'delay','duration':2e9}", "action.duration", Errc::limit_exceeded},
            {"{'type':'hide','duration':1}", "action.duration"},
            {"{'type':'delay','duration':1,'value':[1]}", "action.value"},
            {"{'type':'move_by','duration':1}", "action.value"},
            {"{'type':'move_by','duration':1,'value':[1,2]}", "action.value"},
            {"{'type':'rotate_to','duration':1,'value':[0,0,0,0]}", "action.value"},
            {"{'type':'fade_to','duration':1,'value':2}", "action.value"},
            {"{'type':'jump_by','duration':1,'value':[0,0,0],'height':1}", "action.jumps"},
            {"{'type':'bezier_by','duration':1,'points':[[0,0,0]]}", "action.points"},
            {"{'type':'rotate_by','duration':1,'axis':[0,0,0],'degrees':1}", "action.axis"},
            {"{'type':'rotate_by','duration':1,'axis':[0,0,1]}", "action.degrees"},
            {"{'type':'emit'}", "action.name"},
            {"{'type':'sequence','actions':[]}", "action.actions"},
            {"{'type':'spawn','actions':[" + wait + "," + wait + ",{'type':'delay'}]}", "action.actions[2].duration"},
            {"{'type':'repeat','times':2}", "action.action"},
            {"{'type':'repeat','times':2,'actions':[" + wait + "," + wait + "]}", "action.actions"},
            {"{'type':'repeat','times':0,'action':" + wait + "}", "action.times"},
            {"{'type':'repeat','times':1000000001,'action':" + wait + "}", "action.times", Errc::limit_exceeded},
            {"{'type':'repeat','times':2,'action':" + endless + "}", "action.action"},
            {"{'type':'repeat_forever','action':{'type':'hide'}}", "action.action"},
            {"{'type':'speed','factor':0,'action':" + wait + "}", "action.factor"},
            {"{'type':'speed','factor':1e-305,'action':" + wait + "}", "action", Errc::limit_exceeded},
            {"{'type':'speed','factor':1,'action':{'type':'delay'}}", "action.action.duration"},
            {"{'type':'ease','action':" + wait + "}", "action.curve"},
            {"{'type':'ease','curve':'in','action':" + endless + "}", "action.action"},
            {"{'type':'ease','curve':'in','rate':0,'action':" + wait + "}", "action.rate"},
            {"{'type':'ease','curve':'sine_in','rate':2,'action':" + wait + "}", "action.rate"},
            {"{'type':'ease','curve':'in','period':1,'action':" + wait + "}", "action.period"},
            {"{'type':'ease','curve':'elastic_in','period':-1,'action':" + wait + "}", "action.period"},
        });
    CHECK(world.idle());
}

TEST_CASE("an action that does not suit its node is refused") {
    World world;
    world.apply("{'op':'set','node':'a','compose':'components'}");
    check_refusals(
        world, "{'op':",
        {
            {"'run_action','node':'/','action':{'type':'move_by','duration':1,'value':[1,0,0]}", "action.type"},
            {"'run_action','node':'/','action':{'type':'remove_self'}", "action.type"},
            {"'run_action','node':'a','action':{'type':'skew_by','duration':1,'value':[1,0]}", "action.type"},
            {"'run_action','node':'nobody','action':{'type':'hide'}", "node", Errc::not_found},
            {"'stop_action','node':'a'", "tag"},
        });
    world.run(action::emit("fine"), {}, "/");
    world.tick(0);
    CHECK(world.take_event_names().front() == "fine");
}

TEST_CASE("actions past a limit are refused") {
    World world;
    const auto code_of = [&](const Batch& batch) { return world.authority.apply(batch).error().code; };
    Action deep = action::hide();
    for (std::size_t depth = 1; depth < limits::action_depth; ++depth) deep = action::speed(1, std::move(deep));
    world.run(deep);
    CHECK(code_of({op::RunAction{"a", action::speed(1, deep)}}) == Errc::limit_exceeded);
    CHECK(code_of({op::RunAction{"a", action::spawn(std::vector(limits::action_parts, action::hide()))}}) ==
          Errc::limit_exceeded);
    CHECK(code_of({op::RunAction{"a", action::delay(NAN)}}) == Errc::invalid_argument);

    world.apply(Batch(limits::actions_per_node - 1, op::RunAction{"a", action::delay(1)}));
    CHECK(code_of({op::RunAction{"a", action::hide()}}) == Errc::limit_exceeded);
}

TEST_CASE("a bad clip is refused with the path of its fault") {
    World world;
    check_refusals(
        world, "{'op':'add_clip','name':'c',",
        {
            {"'length':-1", "length"},
            {"'length':0", "length"},
            {"'tracks':[{'keys':[{'time':0}]}]", "tracks[0].node"},
            {"'tracks':[{'node':'nobody','keys':[{'time':0}]}]", "tracks[0].node", Errc::not_found},
            {"'tracks':[{'node':'/','keys':[{'time':0,'scale':[2,2,2]}]}]", "tracks[0].node"},
            {"'tracks':[{'node':'a','keys':[]}]", "tracks[0].keys"},
            {"'tracks':[{'node':'a','keys':[{'time':-1}]}]", "tracks[0].keys[0].time"},
            {"'tracks':[{'node':'a','keys':[{'time':1},{'time':0.5}]}]", "tracks[0].keys[1].time"},
            {"'tracks':[{'node':'a','keys':[{'time':1},{'time':1}]}]", "tracks[0].keys[1].time"},
            {"'tracks':[{'node':'a','keys':[{'time':0,'orientation':[0,0,0,0]}]}]", "tracks[0].keys[0].orientation"},
            {"'tracks':[{'node':'a','keys':[{'time':0,'morph_weights':[1]}]}]", "tracks[0].keys[0].morph_weights"},
            {"'tracks':[{'node':'a','keys':[{'time':0,'in_tangent':{'scale':[1,1,1]}}]}]",
             "tracks[0].keys[0].in_tangent"},
            {"'mode':'absolute','tracks':[{'node':'a','keys':[{'time':0,'morph_weights':[1]},"
             "{'time':1,'morph_weights':[1,2]}]}]",
             "tracks[0].keys[1].morph_weights"},
        });
    world.apply("{'op':'add_clip','name':'c'} {'op':'add_clip','name':'c','node':'a'}");
    check_refusals(world, "{'op':",
                   {
                       {"'add_clip'", "name"},
                       {"'play'", "clip"},
                       {"'play','clip':'unknown'", "clip", Errc::not_found},
                       {"'stop','clip':12345", "clip", Errc::not_found},
                       {"'remove_clip','clip':'c'", "clip", Errc::ambiguous_name},
                       {"'seek','clip':'c','node':'a','time':1", "clip", Errc::conflict},
                       {"'seek','clip':'c','node':'a','time':-1", "time"},
                   });
}

TEST_CASE("a bad timer is refused") {
    World world;
    check_refusals(world, "{'op':",
                   {
                       {"'add_timer','interval':-1", "interval"},
                       {"'add_timer','interval':1,'delay':-1", "delay"},
                       {"'add_timer','interval':1e10", "interval", Errc::limit_exceeded},
                       {"'add_timer','interval':1,'count':0", "count"},
                       {"'add_timer','delay':1,'count':2", "interval"},
                       {"'add_timer','node':'nobody'", "node", Errc::not_found},
                       {"'remove_timer','timer':'unknown'", "timer", Errc::not_found},
                   });
}

}  // namespace diorama::server
