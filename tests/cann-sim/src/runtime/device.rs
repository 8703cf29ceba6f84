//! Initialisation, devices and contexts.

use crate::base::abi::*;
use crate::base::settings::{Layout, SETTINGS, is_910b};
use crate::base::status::{Result, require};
use crate::card::entry::exports;
use crate::card::queue::Stream;
use crate::card::state::{Context, Sim, Stage};

exports! { Runtime, sim;
    fn aclInit(_config: Text) -> aclError {
        require!(sim.stage == Stage::Loaded, REPEATED_INIT, "aclInit was called before");
        sim.stage = Stage::Initialised;
        Ok(())
    }
    fn aclFinalize() -> aclError {
        require!(sim.stage != Stage::Finalised, REPEATED_FINALISE, "aclFinalize was called before");
        sim.stage = Stage::Finalised;
        Ok(())
    }
    fn aclrtGetVersion(major: Ptr<i32>, minor: Ptr<i32>, patch: Ptr<i32>) -> aclError {
        major.write(1)?;
        minor.write(if SETTINGS.layout == Layout::Eight { 13 } else { 17 })?;
        patch.write(0)
    }
    fn aclGetRecentErrMsg() -> Text {
        Ok(sim.thread().error.take().map_or(Text::NULL, |message| sim.lend(message)))
    }
    fn aclrtGetSocName() -> Text {
        Ok(Text::lend(SETTINGS.chip.soc_name()))
    }
    fn aclGetCannAttribute(attribute: aclCannAttr, value: Ptr<i32>) -> aclError {
        match attribute.0 {
            0 | 1 => value.write(is_910b().into()), // inf/NaN mode, bfloat16
            other => {
                require!(other == 2, BAD_PARAMETER, "there is no attribute {other}");
                value.write((!is_910b()).into()) // compiles just in time
            }
        }
    }
    fn aclrtGetRunMode(mode: Ptr<aclrtRunMode>) -> aclError {
        mode.write(aclrtRunMode(1))
    }
    fn aclrtGetDeviceCount(count: Ptr<u32>) -> aclError {
        count.write(sim.cards.len() as u32)?;
        require!(!sim.cards.is_empty(), NO_DEVICE, "there is no card");
        Ok(())
    }
    fn aclrtSetDevice(id: i32) -> aclError {
        let card = card_index(sim, id)?;
        if sim.cards[card].users == 0 {
            sim.cards[card].default_context = sim.objects.add(Context { card });
        }
        sim.cards[card].users += 1;
        sim.thread().context = sim.cards[card].default_context;
        Ok(())
    }
    fn aclrtGetPrimaryCtxState(id: i32, _flags: Ptr<u32>, active: Ptr<i32>) -> aclError {
        active.write((sim.cards[card_index(sim, id)?].users > 0).into())
    }
    fn aclrtGetDevice(id: Ptr<i32>) -> aclError {
        id.write(sim.card()? as i32)
    }
    fn aclrtResetDevice(id: i32) -> aclError {
        reset(sim, id, 1)
    }
    fn aclrtResetDeviceForce(id: i32) -> aclError {
        reset(sim, id, usize::MAX)
    }
    fn aclrtSetDeviceSatMode(mode: aclrtFloatOverflowMode) -> aclError {
        sim.context()?;
        require!(mode.0 == i32::from(is_910b()), UNSUPPORTED, "only the chip's default overflow mode is simulated");
        Ok(())
    }
    fn aclrtGetDeviceSatMode(mode: Ptr<aclrtFloatOverflowMode>) -> aclError {
        sim.context()?;
        mode.write(aclrtFloatOverflowMode(is_910b().into()))
    }
    fn aclrtCtxSetSysParamOpt(option: aclSysParamOpt, value: i64) -> aclError {
        // Every simulated kernel is deterministic already.
        require!(option.0 == 0 && matches!(value, 0 | 1), BAD_PARAMETER, "option {} cannot be {value}", option.0);
        sim.context().map(drop)
    }
    fn aclrtDeviceCanAccessPeer(can: Ptr<i32>, id: i32, peer: i32) -> aclError {
        require!(card_index(sim, id)? != card_index(sim, peer)?, BAD_PARAMETER, "a card is not its own peer");
        can.write(1)
    }
    fn aclrtDeviceEnablePeerAccess(peer: i32, flags: u32) -> aclError {
        let (card, peer) = (sim.card()?, card_index(sim, peer)?);
        require!(flags == 0 && card != peer, BAD_PARAMETER, "flags must be 0, and the peer another card");
        sim.cards[card].peers.push(peer);
        Ok(())
    }
    fn aclrtCreateContext(context: Ptr<aclrtContext>, id: i32) -> aclError {
        let card = card_index(sim, id)?;
        context.write(aclrtContext(0))?;
        sim.thread().context = sim.objects.add(Context { card });
        context.write(aclrtContext(sim.thread().context))
    }
    fn aclrtDestroyContext(context: aclrtContext) -> aclError {
        let card = sim.objects.get::<Context>(context.0)?.card;
        require!(sim.cards[card].default_context != context.0, BAD_PARAMETER, "a default context cannot be destroyed");
        destroy_context(sim, context.0)
    }
    fn aclrtSetCurrentContext(context: aclrtContext) -> aclError {
        sim.initialised()?;
        sim.objects.get::<Context>(context.0)?;
        sim.thread().context = context.0;
        Ok(())
    }
    fn aclrtGetCurrentContext(context: Ptr<aclrtContext>) -> aclError {
        context.write(aclrtContext(sim.context()?))
    }
}

fn card_index(sim: &Sim, id: i32) -> Result<usize> {
    sim.initialised()?;
    require!((0..sim.cards.len() as i32).contains(&id), BAD_DEVICE, "there is no card {id}");
    Ok(id as usize)
}

fn reset(sim: &mut Sim, id: i32, users: usize) -> Result<()> {
    let card = card_index(sim, id)?;
    let (before, default) = (sim.cards[card].users, sim.cards[card].default_context);
    if (1..=users).contains(&before) {
        let others = sim.objects.all::<Context>().any(|(handle, context)| context.card == card && handle != default);
        require!(!others, misuse RT_BAD_PARAMETER, "destroy the contexts of card {card} first");
        // A reset waits for the default context's streams, and releases them: torch_npu leaves some behind.
        let streams = sim.objects.all::<Stream>().filter(|(_, stream)| stream.context == default);
        for stream in streams.map(|(handle, _)| handle).collect::<Vec<_>>() {
            super::stream::finish_and_destroy(sim, stream)?;
        }
        let mark = sim.mark(default);
        sim.run_to(mark);
        destroy_context(sim, default)?;
    }
    sim.cards[card].users = before.saturating_sub(users);
    Ok(())
}

fn destroy_context(sim: &mut Sim, context: usize) -> Result<()> {
    let has_streams = sim.objects.all::<Stream>().any(|(_, stream)| stream.context == context);
    require!(!has_streams, misuse RT_BAD_PARAMETER, "destroy the context's streams first");
    super::stream::close(sim, context)?;
    sim.objects.destroy::<Context>(context)
}
