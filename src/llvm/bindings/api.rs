//! The table of C functions, and loading it.

use std::ffi::{CStr, CString, c_char, c_int, c_uint, c_void};
use std::path::Path;
use std::sync::OnceLock;

use libloading::Library;

use crate::toolchain::libraries::{VERSIONS, supported};

/// Any of LLVM's opaque references.
pub type Ref = *mut c_void;
type Str = *const c_char;
type Owned = *mut c_char;

/// Calls a function of the C API.
macro_rules! llvm {
    ($name:ident($($argument:expr),* $(,)?)) => {{
        let function = $crate::llvm::bindings::api::api().$name;
        let arguments = ($($argument,)*);
        // SAFETY: the signature is the one in llvm-c, each handle borrows its module and has
        // had its kind checked, and buffers are borrowed by the caller for the whole call.
        unsafe { $crate::llvm::bindings::api::Call::call(function, arguments) }
    }};
}

/// Applies a C function to a tuple, so that `llvm!` evaluates arguments outside its unsafe block.
pub trait Call<Arguments> {
    type Output;
    /// # Safety
    /// The arguments must meet the function's contract.
    unsafe fn call(self, arguments: Arguments) -> Self::Output;
}

macro_rules! callable {
    ($($all:ident)*) => {
        #[allow(non_snake_case)]
        impl<R, $($all),*> Call<($($all,)*)> for unsafe extern "C" fn($($all),*) -> R {
            type Output = R;
            unsafe fn call(self, ($($all,)*): ($($all,)*)) -> R {
                // SAFETY: passed on to the caller.
                unsafe { self($($all),*) }
            }
        }
        callable!(@shorter $($all)*);
    };
    (@shorter) => {};
    (@shorter $first:ident $($rest:ident)*) => { callable!($($rest)*); };
}
callable!(A B C D E F G H I J K L M N O P Q S T U);

macro_rules! functions {
    ($($name:ident($($parameter:ty),*) $(-> $result:ty)?;)*) => {
        #[allow(non_snake_case)]
        pub struct Api {
            $(pub $name: unsafe extern "C" fn($($parameter),*) $(-> $result)?,)*
            /// Absent before LLVM 20.
            pub run_passes_on_function: Option<unsafe extern "C" fn(Ref, Str, Ref, Ref) -> Ref>,
            library: Library,
        }

        fn resolve(library: Library) -> Result<Api, String> {
            let missing = |name: &str| format!("it has no {name}");
            // SAFETY: each symbol gets the type that llvm-c declares, and `Api` keeps the library.
            unsafe {
                Ok(Api {
                    $($name: *library
                        .get(stringify!($name))
                        .map_err(|_| missing(stringify!($name)))?,)*
                    run_passes_on_function: library.get("LLVMRunPassesOnFunction").ok().map(|f| *f),
                    library,
                })
            }
        }
    };
}

functions! {
    LLVMGetVersion(*mut c_uint, *mut c_uint, *mut c_uint);
    LLVMParseCommandLineOptions(c_int, *const Str, Str);
    LLVMDisposeMessage(Owned);
    LLVMGetErrorMessage(Ref) -> Owned;
    LLVMDisposeErrorMessage(Owned);

    LLVMContextCreate() -> Ref;
    LLVMContextDispose(Ref);
    LLVMCreateMemoryBufferWithMemoryRangeCopy(Str, usize, Str) -> Ref;
    LLVMGetBufferStart(Ref) -> Str;
    LLVMGetBufferSize(Ref) -> usize;
    LLVMDisposeMemoryBuffer(Ref);
    LLVMParseIRInContext(Ref, Ref, *mut Ref, *mut Owned) -> c_int;
    LLVMVerifyModule(Ref, c_int, *mut Owned) -> c_int;
    LLVMPrintModuleToString(Ref) -> Owned;
    LLVMPrintValueToString(Ref) -> Owned;
    LLVMGetTarget(Ref) -> Str;
    LLVMSetTarget(Ref, Str);
    LLVMSetDataLayout(Ref, Str);
    LLVMGetModuleDataLayout(Ref) -> Ref;
    LLVMGetFirstFunction(Ref) -> Ref;
    LLVMGetFirstGlobal(Ref) -> Ref;
    LLVMAddFunction(Ref, Str, Ref) -> Ref;
    LLVMFunctionType(Ref, *const Ref, c_uint, c_int) -> Ref;
    LLVMGetReturnType(Ref) -> Ref;
    LLVMIsFunctionVarArg(Ref) -> c_int;
    LLVMPrintTypeToString(Ref) -> Owned;
    LLVMGetGEPSourceElementType(Ref) -> Ref;
    LLVMRemoveEnumAttributeAtIndex(Ref, c_uint, c_uint);
    LLVMAddTargetDependentFunctionAttr(Ref, Str, Str);
    LLVMGetNextGlobal(Ref) -> Ref;
    LLVMSetLinkage(Ref, c_int);
    LLVMSetVisibility(Ref, c_int);
    LLVMRemoveStringAttributeAtIndex(Ref, c_uint, Str, c_uint);
    LLVMGetNextFunction(Ref) -> Ref;

    LLVMGetTargetFromTriple(Str, *mut Ref, *mut Owned) -> c_int;
    LLVMCreateTargetMachine(Ref, Str, Str, Str, c_int, c_int, c_int) -> Ref;
    LLVMDisposeTargetMachine(Ref);
    LLVMCreateTargetDataLayout(Ref) -> Ref;
    LLVMCopyStringRepOfTargetData(Ref) -> Owned;
    LLVMDisposeTargetData(Ref);
    LLVMTargetMachineEmitToMemoryBuffer(Ref, Ref, c_int, *mut Owned, *mut Ref) -> c_int;
    LLVMCreatePassBuilderOptions() -> Ref;
    LLVMPassBuilderOptionsSetSLPVectorization(Ref, c_int);
    LLVMDisposePassBuilderOptions(Ref);
    LLVMRunPasses(Ref, Str, Ref, Ref) -> Ref;

    LLVMTypeOf(Ref) -> Ref;
    LLVMGetTypeKind(Ref) -> c_int;
    LLVMGetTypeContext(Ref) -> Ref;
    LLVMIntTypeInContext(Ref, c_uint) -> Ref;
    LLVMVectorType(Ref, c_uint) -> Ref;
    LLVMGetElementType(Ref) -> Ref;
    LLVMGetArrayLength2(Ref) -> u64;
    LLVMCountStructElementTypes(Ref) -> c_uint;
    LLVMStructGetTypeAtIndex(Ref, c_uint) -> Ref;
    LLVMGetPointerAddressSpace(Ref) -> c_uint;
    LLVMSizeOfTypeInBits(Ref, Ref) -> u64;
    LLVMABISizeOfType(Ref, Ref) -> u64;
    LLVMOffsetOfElement(Ref, Ref, c_uint) -> u64;
    LLVMConstInt(Ref, u64, c_int) -> Ref;
    LLVMGetPoison(Ref) -> Ref;
    LLVMConstNull(Ref) -> Ref;

    LLVMGetValueName2(Ref, *mut usize) -> Str;
    LLVMSetValueName2(Ref, Str, usize);
    LLVMGetFunctionCallConv(Ref) -> c_uint;
    LLVMGetFirstParam(Ref) -> Ref;
    LLVMGetNextParam(Ref) -> Ref;
    LLVMGetFirstBasicBlock(Ref) -> Ref;
    LLVMGetNextBasicBlock(Ref) -> Ref;
    LLVMGetBasicBlockParent(Ref) -> Ref;
    LLVMGetBasicBlockTerminator(Ref) -> Ref;
    LLVMBasicBlockAsValue(Ref) -> Ref;
    LLVMInsertBasicBlockInContext(Ref, Ref, Str) -> Ref;
    LLVMGetFirstInstruction(Ref) -> Ref;
    LLVMGetNextInstruction(Ref) -> Ref;
    LLVMGetInstructionParent(Ref) -> Ref;
    LLVMGetInstructionOpcode(Ref) -> c_int;
    LLVMGetConstOpcode(Ref) -> c_int;
    LLVMIsAConstantExpr(Ref) -> Ref;
    LLVMIsAConstantInt(Ref) -> Ref;
    LLVMIsAGlobalVariable(Ref) -> Ref;
    LLVMIsConstantString(Ref) -> c_int;
    LLVMIsAConstantDataArray(Ref) -> Ref;
    LLVMGetAsString(Ref, *mut usize) -> Str;
    LLVMIsNull(Ref) -> c_int;
    LLVMConstIntGetZExtValue(Ref) -> u64;
    LLVMIsAInlineAsm(Ref) -> Ref;
    LLVMIsAFunction(Ref) -> Ref;
    LLVMIsAGlobalValue(Ref) -> Ref;
    LLVMIsAMDNode(Ref) -> Ref;
    LLVMIsAUser(Ref) -> Ref;
    LLVMIsAInstruction(Ref) -> Ref;
    LLVMGetNumOperands(Ref) -> c_int;
    LLVMGetOperand(Ref, c_uint) -> Ref;
    LLVMSetOperand(Ref, c_uint, Ref);
    LLVMGetCalledValue(Ref) -> Ref;
    LLVMGetInlineAsmAsmString(Ref, *mut usize) -> Str;
    LLVMGetFirstUse(Ref) -> Ref;
    LLVMGetNextUse(Ref) -> Ref;
    LLVMGetUser(Ref) -> Ref;
    LLVMReplaceAllUsesWith(Ref, Ref);
    LLVMInstructionEraseFromParent(Ref);
    LLVMInstructionRemoveFromParent(Ref);
    LLVMGetAlignment(Ref) -> c_uint;
    LLVMSetAlignment(Ref, c_uint);
    LLVMGetVolatile(Ref) -> c_int;
    LLVMGetOrdering(Ref) -> c_int;
    LLVMGetEnumAttributeKindForName(Str, usize) -> c_uint;
    LLVMGetEnumAttributeAtIndex(Ref, c_uint, c_uint) -> Ref;
    LLVMGetCallSiteEnumAttribute(Ref, c_uint, c_uint) -> Ref;
    LLVMGetTypeAttributeValue(Ref) -> Ref;
    LLVMGetEnumAttributeValue(Ref) -> u64;
    LLVMGetStringAttributeAtIndex(Ref, c_uint, Str, c_uint) -> Ref;
    LLVMGetStringAttributeValue(Ref, *mut c_uint) -> Str;

    LLVMGetMDKindIDInContext(Ref, Str, c_uint) -> c_uint;
    LLVMGetMetadata(Ref, c_uint) -> Ref;
    LLVMSetMetadata(Ref, c_uint, Ref);
    LLVMMDStringInContext2(Ref, Str, usize) -> Ref;
    LLVMMDNodeInContext2(Ref, *const Ref, usize) -> Ref;
    LLVMMetadataAsValue(Ref, Ref) -> Ref;
    LLVMValueAsMetadata(Ref) -> Ref;
    LLVMGetMDNodeNumOperands(Ref) -> c_uint;
    LLVMGetMDNodeOperands(Ref, *mut Ref);
    LLVMGetMDString(Ref, *mut c_uint) -> Str;

    LLVMCreateBuilderInContext(Ref) -> Ref;
    LLVMDisposeBuilder(Ref);
    LLVMPositionBuilderBefore(Ref, Ref);
    LLVMPositionBuilderAtEnd(Ref, Ref);
    LLVMSetCurrentDebugLocation2(Ref, Ref);
    LLVMInsertIntoBuilderWithName(Ref, Ref, Str);
    LLVMBuildLoad2(Ref, Ref, Ref, Str) -> Ref;
    LLVMBuildStore(Ref, Ref, Ref) -> Ref;
    LLVMBuildInBoundsGEP2(Ref, Ref, Ref, *const Ref, c_uint, Str) -> Ref;
    LLVMBuildBinOp(Ref, c_int, Ref, Ref, Str) -> Ref;
    LLVMBuildCast(Ref, c_int, Ref, Ref, Str) -> Ref;
    LLVMBuildIntCast2(Ref, Ref, Ref, c_int, Str) -> Ref;
    LLVMLookupIntrinsicID(Str, usize) -> c_uint;
    LLVMGetIntrinsicDeclaration(Ref, c_uint, *const Ref, usize) -> Ref;
    LLVMGlobalGetValueType(Ref) -> Ref;
    LLVMGetAllocatedType(Ref) -> Ref;
    LLVMBuildCall2(Ref, Ref, Ref, *const Ref, c_uint, Str) -> Ref;
    LLVMBuildFreeze(Ref, Ref, Str) -> Ref;
    LLVMBuildExtractElement(Ref, Ref, Ref, Str) -> Ref;
    LLVMBuildInsertElement(Ref, Ref, Ref, Ref, Str) -> Ref;
    LLVMBuildExtractValue(Ref, Ref, c_uint, Str) -> Ref;
    LLVMBuildInsertValue(Ref, Ref, Ref, c_uint, Str) -> Ref;
    LLVMBuildICmp(Ref, c_int, Ref, Ref, Str) -> Ref;
    LLVMBuildPhi(Ref, Ref, Str) -> Ref;
    LLVMAddIncoming(Ref, *const Ref, *const Ref, c_uint);
    LLVMBuildBr(Ref, Ref) -> Ref;
    LLVMBuildRetVoid(Ref) -> Ref;
    LLVMBuildCondBr(Ref, Ref, Ref, Ref) -> Ref;

    LLVMStripModuleDebugInfo(Ref) -> c_int;
    LLVMInstructionGetDebugLoc(Ref) -> Ref;
    LLVMInstructionSetDebugLoc(Ref, Ref);
    LLVMDILocationGetLine(Ref) -> c_uint;
    LLVMDILocationGetColumn(Ref) -> c_uint;
    LLVMDILocationGetScope(Ref) -> Ref;
    LLVMDILocationGetInlinedAt(Ref) -> Ref;
    LLVMDIScopeGetFile(Ref) -> Ref;
    LLVMDIFileGetFilename(Ref, *mut c_uint) -> Str;
    LLVMDIFileGetDirectory(Ref, *mut c_uint) -> Str;
    LLVMGetSubprogram(Ref) -> Ref;
    LLVMSetSubprogram(Ref, Ref);
    LLVMDISubprogramGetLine(Ref) -> c_uint;
    LLVMCreateDIBuilder(Ref) -> Ref;
    LLVMDIBuilderFinalize(Ref);
    LLVMDisposeDIBuilder(Ref);
    LLVMDIBuilderCreateFile(Ref, Str, usize, Str, usize) -> Ref;
    LLVMDIBuilderCreateCompileUnit(
        Ref, c_int, Ref, Str, usize, c_int, Str, usize, c_uint, Str, usize, c_int, c_uint, c_int,
        c_int, Str, usize, Str, usize
    ) -> Ref;
    LLVMDIBuilderCreateSubroutineType(Ref, Ref, *const Ref, c_uint, c_int) -> Ref;
    LLVMDIBuilderCreateFunction(
        Ref, Ref, Str, usize, Str, usize, Ref, c_uint, Ref, c_int, c_int, c_uint, c_int, c_int
    ) -> Ref;
    LLVMDIBuilderCreateDebugLocation(Ref, c_uint, c_uint, Ref, Ref) -> Ref;
}

static API: OnceLock<Api> = OnceLock::new();

const OPTIONS: &[&str] = &[
    // What clang's CUDA driver passes, so that `default<O3>` gives clang's code.
    "-enable-memcpyopt-without-libcalls",
    // The parser would abort on unverified IR, and drop the locations that we write into `.ll`
    // text.
    "-disable-auto-upgrade-debug-info",
    // An instruction with no tag must not inherit the tag of the one before it.
    "-use-unknown-locations=Enable",
    // DWARF 5's index of names crashes on a unit that has only directives.
    "-accel-tables=Disable",
];

/// Before any other function is looked for, since another version may well lack one.
fn check_version(library: &Library) -> Result<(), String> {
    let [mut major, mut minor, mut patch] = [0; 3];
    // SAFETY: the type is the one in llvm-c, and the three places outlive the call.
    unsafe {
        let get = library
            .get::<unsafe extern "C" fn(*mut c_uint, *mut c_uint, *mut c_uint)>("LLVMGetVersion");
        get.map_err(|_| format!("it is no libLLVM, or one before 16, and {}", supported()))?(
            &raw mut major,
            &raw mut minor,
            &raw mut patch,
        );
    }
    // A developer's own build is of the version that comes next.
    if VERSIONS.contains(&major) || major == VERSIONS.end() + 1 {
        Ok(())
    } else {
        Err(format!("it is LLVM {major}, and {}", supported()))
    }
}

/// Loads libLLVM into this process, for good.
pub fn load(path: &Path) -> Result<(), String> {
    // SAFETY: this runs the library's initializers. The path is the user's choice or an installed
    // libLLVM, and the process exists only to host it.
    let library = unsafe { Library::new(path) };
    let library = library.map_err(|error| format!("{:#}", anyhow::Error::from(error)))?;
    check_version(&library)?;
    let api = resolve(library)?;
    API.get_or_init(|| api);
    // AMD's back end merges accesses late, and would leave the result with the tag of neither.
    let newer = (version()[0] >= 21).then_some("-pick-merged-source-locations");
    set_options(OPTIONS.iter().copied().chain(newer));
    Ok(())
}

/// As on `llc`'s command line. They hold for the rest of the process.
pub fn set_options<'a>(options: impl IntoIterator<Item = &'a str>) {
    let owned = Vec::from_iter(["ptxwatch"].into_iter().chain(options).map(c_string));
    let options = Vec::from_iter(owned.iter().map(|option| option.as_ptr()));
    llvm!(LLVMParseCommandLineOptions(options.len() as c_int, options.as_ptr(), EMPTY));
}

/// Makes a back end usable, by its name in LLVM. Doing so again does nothing.
pub fn initialize(back_end: &str) {
    // NVPTX has no parser. A back end that is missing is reported when a machine is made of it.
    for part in ["TargetInfo", "Target", "TargetMC", "AsmPrinter", "AsmParser"] {
        // SAFETY: each of these takes and returns nothing.
        unsafe {
            if let Ok(function) = api()
                .library
                .get::<unsafe extern "C" fn()>(&format!("LLVMInitialize{back_end}{part}"))
            {
                function();
            }
        }
    }
}

pub fn api() -> &'static Api {
    API.get().expect("the worker loads LLVM before it takes a job")
}

/// Major, minor and patch.
pub fn version() -> [u32; 3] {
    let (mut major, mut minor, mut patch) = (0, 0, 0);
    llvm!(LLVMGetVersion(&raw mut major, &raw mut minor, &raw mut patch));
    [major, minor, patch]
}

pub const EMPTY: Str = c"".as_ptr();

pub fn c_string(text: &str) -> CString {
    CString::new(text.replace('\0', "")).expect("the NULs are gone")
}

pub fn present(reference: Ref) -> Option<Ref> {
    (!reference.is_null()).then_some(reference)
}

/// Walks one of LLVM's linked lists.
pub fn chain(first: Ref, next: impl Fn(Ref) -> Ref) -> impl Iterator<Item = Ref> {
    std::iter::successors(present(first), move |&item| present(next(item)))
}

/// Copies the `length` bytes that LLVM lends at `start`.
pub fn sized_text(start: Str, length: usize) -> String {
    if start.is_null() {
        return String::new();
    }
    // SAFETY: LLVM gave the pointer and the length together, and nothing has run since.
    let bytes = unsafe { std::slice::from_raw_parts(start.cast::<u8>(), length) };
    String::from_utf8_lossy(bytes).into_owned()
}

/// Copies the C string that LLVM lends.
pub fn lent_text(start: Str) -> String {
    if start.is_null() {
        return String::new();
    }
    // SAFETY: LLVM's strings without a length end in a NUL.
    unsafe { CStr::from_ptr(start) }.to_string_lossy().into_owned()
}

/// Copies and frees a message that LLVM hands over.
pub fn take_message(message: Owned) -> String {
    let text = lent_text(message);
    llvm!(LLVMDisposeMessage(message));
    text
}
