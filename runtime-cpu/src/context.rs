//! A context: one block that holds a [`Context`], the start of each region, the sizes, the variables, and a record per
//! thread.
//!
//! A forked child has the block and none of the workers. A job never waits for a worker that has claimed no task, so
//! the child's calls need no care: its one thread steals all the work.

use core::cell::Cell;
use core::ffi::{c_char, c_void};
use core::ptr::null_mut;
use core::sync::atomic::Ordering::{Relaxed, SeqCst};
use core::sync::atomic::{AtomicPtr, AtomicU32, compiler_fence};

use crate::abi::{self, Status};
use crate::entry::{Measure, TOSA_AOT_TABLES};
use crate::formulas::{Failure, Slots};
pub use crate::memory::HUGE_PAGE;
use crate::memory::{ALIGNMENT, Memory};
use crate::pool::{Pool, Queue, TaskRunner};
use crate::request::Request;
use crate::shapes::Function;
use crate::tables::{Shapes, Step, Tables, Variant, region};
use crate::walk::{Profile, Regions, walk};
use crate::{HAS_THREADS, arch, os};

/// What each thread adds to the size of a context.
pub const BYTES_PER_THREAD: usize = size_of::<Thread>();

/// The size of a context, less its threads.
pub const fn fixed_bytes(max_ports: usize, slots: usize, variable_bytes: usize) -> usize {
    variables_offset(max_ports, slots) + variable_bytes.next_multiple_of(ALIGNMENT)
}

/// Each slot has a spare.
const fn variables_offset(max_ports: usize, slots: usize) -> usize {
    size_of::<Context>() + ((region::PORTS + max_ports + 2 * slots) * size_of::<*mut u8>()).next_multiple_of(ALIGNMENT)
}

impl Tables {
    /// The most threads that serve a request for `threads`, where 0 asks for the default.
    #[inline(never)]
    pub(crate) fn threads(&self, threads: u32) -> usize {
        let wanted = match threads {
            _ if !HAS_THREADS || self.max_threads == 1 => 1,
            0 => os::within_quota(os::cpu_count()),
            _ => threads,
        };
        wanted.min(self.max_threads) as usize
    }

    pub(crate) fn workspace_bytes(&self, threads: usize) -> usize {
        self.scratch_start(threads, threads)
    }

    /// Where the scratch of a `thread` starts in the workspace for so many `threads`.
    fn scratch_start(&self, thread: usize, threads: usize) -> usize {
        let shared_bytes = self.shared_bytes[usize::from(threads >= self.many_threads)];
        shared_bytes.saturating_add(self.scratch_bytes.saturating_mul(thread))
    }

    pub(crate) fn context_bytes(&self, threads: usize) -> usize {
        fixed_bytes(self.max_ports, self.slots, self.variable_bytes) + threads * BYTES_PER_THREAD
    }
}

pub(crate) struct Context {
    pool: Pool,
    job: Job,
    leader: Leader,
    variant: &'static Variant,
    pub variant_index: u32,
    threads: *const [Thread],
    starts: *mut *mut u8,
    _workspace: Memory,
    _own_memory: Memory,
}

/// The step that the pool is working on.
#[derive(Default)]
#[repr(align(64))]
struct Job {
    step: AtomicPtr<Step>,
    failure: AtomicU32,
}

/// What only the caller's thread touches.
#[repr(align(64))]
struct Leader {
    delegated: Cell<u32>,
    error: Cell<*const c_char>,
    profile: Cell<Profile>,
    /// A call finds this set only in a child that was forked during a job, whose pool counts on tasks that never end.
    is_leading: Cell<bool>,
    /// The process that the workers are in.
    process: i32,
}

#[repr(align(64))]
struct Thread {
    queue: Queue,
    context: *const Context,
    index: usize,
    regions: Regions,
    /// None for the caller's own thread. Only that thread touches it.
    handle: Cell<Option<usize>>,
}

impl AsRef<Queue> for Thread {
    fn as_ref(&self) -> &Queue {
        &self.queue
    }
}

impl Context {
    /// `cpus` stands for those of the machine, unless it is 0.
    ///
    /// # Safety
    /// Memory that `request` lends is writable, and outlives the context.
    pub unsafe fn create(tables: &'static Tables, request: Request, cpus: u32) -> Result<*mut Self, Status> {
        // SAFETY: the caller's promise.
        unsafe { Self::try_create(tables, &request, cpus) }.ok_or(abi::OUT_OF_RESOURCES)
    }

    /// # Safety
    /// As for [`Self::create`].
    unsafe fn try_create(tables: &'static Tables, request: &Request, cpus: u32) -> Option<*mut Self> {
        let variant = tables.variants.get(request.variant as usize)?;
        // More threads than CPUs would only take turns, and every step would wait for them to.
        let cpus = if cpus == 0 && request.threads > 1 { os::cpu_count() } else { cpus.max(1) };
        let count = if HAS_THREADS { request.threads.min(cpus as usize) } else { 1 };
        let memory = Memory::obtain(request.context_memory, tables.context_bytes(count))?;
        let workspace = Memory::obtain(request.workspace, tables.workspace_bytes(count))?;
        if variant.weights.len() >= HUGE_PAGE {
            os::prefer_huge_pages(variant.weights.as_ptr(), variant.weights.len());
        }

        let context = memory.start.cast::<Self>();
        // SAFETY: the block is aligned and `context_bytes` long, and these are its parts.
        unsafe {
            let starts = context.add(1).cast::<*mut u8>();
            let variables = memory.start.add(variables_offset(tables.max_ports, tables.slots));
            let threads = memory.start.add(tables.context_bytes(0)).cast::<Thread>();
            let is_dirty = memory.is_lent();
            (0..region::PORTS + tables.max_ports).for_each(|region| starts.add(region).write(null_mut()));
            starts.add(region::WORKSPACE).write(workspace.start);
            starts.add(region::WEIGHTS).write(variant.weights.as_ptr().cast_mut());
            starts.add(region::VARIABLES).write(variables);
            for index in 0..count {
                let regions = Regions::new(starts, workspace.start.wrapping_add(tables.scratch_start(index, count)));
                threads.add(index).write(Thread {
                    queue: Queue::default(),
                    context,
                    index,
                    regions,
                    handle: None.into(),
                });
            }
            context.write(Self {
                pool: Pool::default(),
                job: Job::default(),
                leader: Leader {
                    delegated: 0.into(),
                    error: c"".as_ptr().into(),
                    profile: Profile { places: null_mut(), measure: Measure::Time }.into(),
                    is_leading: false.into(),
                    process: if count > 1 { os::process() } else { 0 },
                },
                variant,
                variant_index: request.variant,
                threads: core::ptr::slice_from_raw_parts(threads, count),
                starts,
                _workspace: workspace,
                _own_memory: memory,
            });
            (*context).reset_variables(is_dirty);
            let functions = (0..variant.shapes.len() as u32).filter_map(|index| Function::new(&*context, index));
            functions.for_each(|function| function.start());
            if (*context).start_workers().is_none() {
                Self::destroy(context);
                return None;
            }
        }
        Some(context)
    }

    fn threads(&self) -> &[Thread] {
        // SAFETY: `create` wrote them, in the block that holds `self`. There is at least one.
        unsafe { core::slice::from_raw_parts(self.threads.cast(), if HAS_THREADS { self.threads.len() } else { 1 }) }
    }

    fn start_workers(&self) -> Option<()> {
        unsafe extern "C" fn main(thread: *mut c_void) -> *mut c_void {
            // SAFETY: both live until `destroy` has joined this thread.
            let (thread, context) = unsafe { (&*thread.cast::<Thread>(), &*(*thread.cast::<Thread>()).context) };
            let runner = || WorkerState::new(&context.job, thread.regions);
            arch::in_default_float_mode(|| context.pool.serve(context.threads(), thread.index, &runner));
            null_mut()
        }
        for thread in self.threads().iter().skip(1) {
            // SAFETY: `main` takes a `Thread`, and `destroy` joins it.
            thread.handle.set(Some(unsafe { os::spawn(main, core::ptr::from_ref(thread).cast_mut().cast()) }?));
        }
        Some(())
    }

    /// In a forked child there are none, and the C library may have given their handles to other threads.
    fn stop_workers(&self) {
        if self.threads().len() > 1 && self.leader.process == os::process() {
            self.pool.stop(self.threads());
            for handle in self.threads().iter().filter_map(|thread| thread.handle.take()) {
                // SAFETY: this process started the thread, and the handle is gone now.
                unsafe { os::join(handle) };
            }
            // SAFETY: the workers have ended, and so does the context.
            unsafe { self.pool.close(self.threads()) };
        }
    }

    /// # Safety
    /// `context` came from `create`, and is not used again.
    pub unsafe fn destroy(context: *mut Self) {
        // SAFETY: the caller's promise. The context is moved out of its block before that is unmapped.
        unsafe {
            (*context).stop_workers();
            let Self { _workspace, _own_memory, .. } = context.read();
        }
    }

    pub fn shapes(&self) -> &'static [Shapes] {
        &self.variant.shapes
    }

    pub fn slots(&self) -> Slots {
        // SAFETY: the slots are among the regions that `create` made room for.
        unsafe { Slots::new(self.starts.add(region::PORTS + TOSA_AOT_TABLES.max_ports).cast()) }
    }

    pub fn spare_slots(&self) -> Slots {
        // SAFETY: they follow the others.
        unsafe { Slots::new(self.slots().address(TOSA_AOT_TABLES.slots)) }
    }

    /// # Safety
    /// No call is running.
    pub unsafe fn reset(&self) {
        // SAFETY: the caller's promise.
        unsafe { self.reset_variables(true) }
    }

    /// Unless they are `dirty`, the variables hold zeros already.
    ///
    /// # Safety
    /// No call is running.
    #[inline(never)]
    unsafe fn reset_variables(&self, dirty: bool) {
        // SAFETY: the region is aligned, and has room up to the next multiple of the alignment. `fill` and
        // `copy_from_slice` would call the C library, which a freestanding artifact lacks.
        unsafe {
            let variables = *self.starts.add(region::VARIABLES);
            let words = if dirty { TOSA_AOT_TABLES.variable_bytes.div_ceil(size_of::<u64>()) } else { 0 };
            (0..words).for_each(|word| variables.cast::<u64>().add(word).write(0));
            for piece in TOSA_AOT_TABLES.initial_values.iter() {
                piece.bytes.iter().zip(piece.offset..).for_each(|(&byte, offset)| variables.add(offset).write(byte));
            }
        }
    }

    /// Makes `buffer` the function's input or output at `port`, counting through both.
    ///
    /// # Safety
    /// `port` is below [`Tables::max_ports`], and no call is running.
    pub unsafe fn bind(&self, port: usize, buffer: *mut u8) {
        // SAFETY: the caller's promise.
        let start = unsafe { &mut *self.starts.add(region::PORTS + port) };
        // Most programs pass the same buffers each time, and a write would take the line from every worker's cache.
        if *start != buffer {
            *start = buffer;
        }
    }

    /// # Safety
    /// The function's ports are all bound, and no other call is running.
    pub unsafe fn run(&self, function: &Function) -> Status {
        let ([Thread { regions, .. }, workers @ ..], Some(steps)) =
            (self.threads(), self.variant.functions.get(function.index))
        else {
            return abi::INVALID_ARGUMENT;
        };
        let compute = |step: &Step| {
            let width = (workers.len() + 1).min(step.threads.into()).min(regions.tasks(step) as usize);
            match self.threads().get(..width).filter(|_| width > 1 && !self.leader.is_leading.get()) {
                Some(threads) => self.run_parallel(step, threads, *regions),
                None => regions.run_all(step),
            }
        };
        let profile = self.leader.profile.get();
        // SAFETY: the promise made to `set_profile`.
        match arch::in_default_float_mode(|| unsafe { walk(steps, *regions, workers.len() + 1, profile, compute) }) {
            Ok(()) => self.finish(abi::OK, c"".as_ptr()),
            Err(failure) => self.finish(abi::BAD_DATA, self.message(failure).unwrap_or(c"a kernel failed".as_ptr())),
        }
    }

    pub fn message(&self, failure: Failure) -> Option<*const c_char> {
        self.variant.messages.get(failure.get() as usize - 1).map(|text| text.as_ptr())
    }

    /// Out of line, which leaves the registers to the walk of a loop of small steps.
    #[inline(never)]
    fn run_parallel(&self, step: &Step, threads: &[Thread], regions: Regions) -> Result<(), Failure> {
        self.leader.is_leading.set(true);
        compiler_fence(SeqCst);
        self.job.step.store(core::ptr::from_ref(step).cast_mut(), Relaxed);
        self.job.failure.store(0, Relaxed);
        let mut delegated = self.leader.delegated.get();
        self.pool.lead(threads, regions.tasks(step), &mut delegated, &|| WorkerState::new(&self.job, regions));
        self.leader.delegated.set(delegated);
        compiler_fence(SeqCst);
        self.leader.is_leading.set(false);
        Failure::new(self.job.failure.load(Relaxed)).map_or(Ok(()), Err)
    }

    /// Records how a call ended.
    pub fn finish(&self, status: Status, error: *const c_char) -> Status {
        self.leader.error.set(error);
        status
    }

    pub fn last_error(&self) -> *const c_char {
        self.leader.error.get()
    }

    /// # Safety
    /// `nanoseconds` is null, or has a place for each step of every function that is run while it is set.
    pub unsafe fn set_profile(&self, nanoseconds: *mut u64) {
        self.leader.profile.update(|profile| Profile { places: nanoseconds, ..profile });
    }

    pub fn set_measure(&self, measure: Measure) -> u32 {
        self.leader.profile.update(|profile| Profile { measure, ..profile });
        self.threads().len() as u32
    }
}

/// What one thread knows while it works on a job.
struct WorkerState<'a> {
    job: &'a Job,
    regions: Regions,
    /// The task that this thread's scratch is ready for.
    warm_for: Option<u32>,
}

impl<'a> WorkerState<'a> {
    fn new(job: &'a Job, regions: Regions) -> Self {
        Self { job, regions, warm_for: None }
    }
}

impl TaskRunner for WorkerState<'_> {
    fn fetch_job(&self) {
        core::hint::black_box(self.job.failure.load(Relaxed));
    }

    fn run(&mut self, task: u32) {
        if self.job.failure.load(Relaxed) != 0 {
            return;
        }
        // SAFETY: the leader stored a step of the constant tables before it shared out this task.
        let step = unsafe { &*self.job.step.load(Relaxed) };
        if let Err(failure) = self.regions.run_one(step, task, &mut self.warm_for) {
            self.job.failure.store(failure.get(), Relaxed);
        }
    }
}
