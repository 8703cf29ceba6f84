//! What launchers tell a process about its place.

use crate::base::{Result, bail, ensure, error};

/// A process's place in its job.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Placement {
    /// Its number among all processes.
    pub rank: usize,
    /// The number of processes.
    pub world_size: usize,
    /// Its number among those of its host.
    pub local_rank: usize,
}

/// The variables of the rank, the world's size and the local rank: torchrun's, Open MPI's, MPICH's and `srun`'s.
const CONVENTIONS: [[&str; 3]; 4] = [
    ["RANK", "WORLD_SIZE", "LOCAL_RANK"],
    ["OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_SIZE", "OMPI_COMM_WORLD_LOCAL_RANK"],
    ["PMI_RANK", "PMI_SIZE", "MPI_LOCALRANKID"],
    ["SLURM_PROCID", "SLURM_STEP_NUM_TASKS", "SLURM_LOCALID"],
];

type Variables<'a> = &'a dyn Fn(&str) -> Option<String>;

fn number(name: &str, variables: Variables<'_>) -> Result<Option<usize>> {
    let parse = |text: String| text.trim().parse().map_err(|_| error!(Argument, "{name} is {text:?}, not a count"));
    variables(name).map(parse).transpose()
}

impl Placement {
    pub(super) const ALONE: Self = Self { rank: 0, world_size: 1, local_rank: 0 };

    /// From what the program gives, and else from the launchers. `None` if nothing says that there is a job.
    ///
    /// Launchers nest, and each sets only some variables: `srun --mpi=pmi2` has MPICH's rank, but its own local rank.
    pub(super) fn find(rank: Option<usize>, size: Option<usize>, variables: Variables<'_>) -> Result<Option<Self>> {
        let mut launchers = Vec::new();
        for names in CONVENTIONS {
            let [rank, size, local_rank] = names.map(|name| number(name, variables));
            launchers.push((names, rank?, size?, local_rank?));
        }
        let sized = || launchers.iter().filter_map(|&(names, rank, size, _)| Some((names, rank, size?)));
        let ranked = sized().find_map(|(names, rank, size)| Some((names[1], rank?, size)));
        let (rank, world_size) = match (rank.or(ranked.map(|found| found.1)), size, sized().next()) {
            (Some(rank), Some(size), _) => (rank, size),
            (Some(rank), None, Some(([_, name, _], _, size))) => {
                let (other, _, theirs) = ranked.unwrap_or((name, rank, size));
                ensure!(theirs == size, Argument, "{name} is {size}, but {other} is {theirs}");
                (rank, size)
            }
            (None, _, Some(([rank, size, _], ..))) => bail!(Argument, "{size} is set, but {rank} is not"),
            (None, None, None) => return Ok(None),
            _ => bail!(Argument, "without a launcher, give both `rank` and `world_size`, or neither"),
        };
        ensure!(rank < world_size, Argument, "there is no rank {rank} in a world of {world_size}");
        // An outer launcher, such as the `srun` that started torchrun, has numbered other processes.
        let launched = ranked.map_or(rank, |found| found.1);
        let is_ours = |theirs: Option<usize>, size| theirs.is_none_or(|theirs| theirs == launched) && size != Some(1);
        let local_rank = launchers.iter().enumerate().find_map(|(position, &(_, rank, size, local_rank))| {
            local_rank.filter(|_| position == 0 || (size.is_some() && is_ours(rank, size)))
        });
        Ok(Some(Self { rank, world_size, local_rank: local_rank.unwrap_or(rank) }))
    }
}

#[cfg(test)]
mod tests {
    use super::Placement;

    fn found(rank: Option<usize>, variables: &str) -> String {
        let value = |name: &str| variables.split(' ').find_map(|set| set.strip_prefix(name)?.strip_prefix('='));
        match Placement::find(rank, None, &|name| value(name).map(String::from)) {
            Ok(place) => format!("{:?}", place.map(|place| (place.rank, place.world_size, place.local_rank))),
            Err(problem) => problem.to_string(),
        }
    }

    #[test]
    fn launchers_fill_each_others_gaps() {
        let srun = "SLURM_PROCID=11 SLURM_STEP_NUM_TASKS=16 SLURM_LOCALID=3";
        for more in ["", "PMI_RANK=11 PMI_SIZE=16", "WORLD_SIZE=16", "WORLD_SIZE=16 RANK=11"] {
            assert_eq!(found(None, &format!("{srun} {more}")), "Some((11, 16, 3))", "{more}");
        }
        assert_eq!(found(None, &format!("{srun} RANK=90 WORLD_SIZE=128 LOCAL_RANK=2")), "Some((90, 128, 2))");
        assert_eq!(found(None, &format!("{srun} RANK=1 WORLD_SIZE=2")), "Some((1, 2, 1))");
        assert_eq!(found(None, &format!("{srun} WORLD_SIZE=8")), "WORLD_SIZE is 8, but SLURM_STEP_NUM_TASKS is 16");
        assert_eq!(found(None, "WORLD_SIZE=8"), "WORLD_SIZE is set, but RANK is not");
        assert_eq!(found(Some(5), "WORLD_SIZE=8"), "Some((5, 8, 5))");
        // A batch script has these, but is no rank.
        assert_eq!(found(None, "SLURM_PROCID=0 SLURM_LOCALID=0"), "None");
    }
}
