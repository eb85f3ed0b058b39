//! Windows: a named pipe that only its user can open, and a process that inherits no handle.

use std::ffi::{OsStr, OsString};
use std::io;
use std::os::windows::ffi::OsStrExt;
use std::os::windows::io::{AsRawHandle, FromRawHandle, OwnedHandle};
use std::path::Path;
use std::ptr::{null, null_mut};

use interprocess::local_socket::prelude::*;
use interprocess::local_socket::{GenericFilePath, ListenerOptions, Stream};
use interprocess::os::windows::local_socket::ListenerOptionsExt;
use interprocess::os::windows::security_descriptor::SecurityDescriptor;
use widestring::{U16CStr, U16CString};
use windows_sys::Win32::Foundation::{
    ERROR_ACCESS_DENIED, FALSE, HANDLE, INVALID_HANDLE_VALUE, LocalFree, WAIT_OBJECT_0,
};
use windows_sys::Win32::Security::Authorization::ConvertSidToStringSidW;
use windows_sys::Win32::Security::{GetTokenInformation, TOKEN_QUERY, TOKEN_USER, TokenUser};
use windows_sys::Win32::System::Diagnostics::ToolHelp::{
    CreateToolhelp32Snapshot, PROCESSENTRY32W, Process32FirstW, Process32NextW, TH32CS_SNAPPROCESS,
};
use windows_sys::Win32::System::ProcessStatus::{K32GetProcessMemoryInfo, PROCESS_MEMORY_COUNTERS};
use windows_sys::Win32::System::Registry::{HKEY_CURRENT_USER, RRF_RT_REG_SZ, RegGetValueW};
use windows_sys::Win32::System::Threading::{
    CREATE_BREAKAWAY_FROM_JOB, CREATE_NEW_PROCESS_GROUP, CreateEventW, CreateProcessW,
    DETACHED_PROCESS, GetCurrentProcess, INFINITE, OpenProcess, OpenProcessToken,
    PROCESS_INFORMATION, PROCESS_QUERY_LIMITED_INFORMATION, PROCESS_SYNCHRONIZE, STARTUPINFOW,
    SetEvent, WaitForMultipleObjects, WaitForSingleObject,
};

use crate::Home;

/// The pipe's name. Pipe names are machine-wide, so it holds the user.
pub fn endpoint(home: &Home) -> io::Result<String> {
    Ok(format!(r"\\.\pipe\hoi4d-{}-{}", user_of(std::process::id())?, home.fingerprint()))
}

pub fn listener_options(home: &Home) -> io::Result<ListenerOptions<'static>> {
    let only_this_user = format!("D:P(A;;GA;;;{})", user_of(std::process::id())?);
    let descriptor = SecurityDescriptor::deserialize(&wide(only_this_user)?)?;
    let name = endpoint(home)?.to_fs_name::<GenericFilePath>()?;
    Ok(ListenerOptions::new().name(name).security_descriptor(descriptor))
}

/// No one can take a pipe's name from the process that listens on it.
pub fn endpoint_identity(_home: &Home) -> io::Result<Option<u64>> {
    Ok(Some(0))
}

pub(crate) fn connect(home: &Home) -> io::Result<Stream> {
    let stream = Stream::connect(endpoint(home)?.to_fs_name::<GenericFilePath>()?)?;
    // Anyone may create a pipe of any name while no daemon holds it.
    if let Some(server) = stream.peer_creds()?.pid()
        && user_of(server)? != user_of(std::process::id())?
    {
        return Err(io::Error::other("another user owns the pipe"));
    }
    Ok(stream)
}

/// A folder inherits its parent's access list, and a user's profile is already private.
pub fn create_private_folder(folder: &Path) -> io::Result<()> {
    std::fs::create_dir_all(folder)
}

/// Starts the daemon with none of this process's handles, and returns when it listens or has
/// died. `std::process::Command` would pass on every inheritable handle, the client's pipes too.
pub(crate) fn start_detached(home: &Home, program: &Path, words: &[OsString]) -> io::Result<()> {
    let ready = ready_event(home)?;
    let mut command_line = quoted(program.as_os_str());
    for word in words {
        command_line.push(u16::from(b' '));
        command_line.extend(quoted(word));
    }
    command_line.push(0);
    // The client's own folder must stay deletable, so the daemon works in its program's.
    let (folder, program) = (wide(program.parent().unwrap_or(program))?, wide(program)?);
    let create = |flags| {
        let mut command_line = command_line.clone();
        let startup = STARTUPINFOW { cb: size_of::<STARTUPINFOW>() as u32, ..Default::default() };
        let mut created = PROCESS_INFORMATION::default();
        // SAFETY: the strings end in NUL and outlive the call, and the command line is writable.
        check(unsafe {
            CreateProcessW(
                program.as_ptr(),
                command_line.as_mut_ptr(),
                null(),
                null(),
                FALSE,
                DETACHED_PROCESS | CREATE_NEW_PROCESS_GROUP | flags,
                null(),
                folder.as_ptr(),
                &startup,
                &mut created,
            )
        })?;
        drop(owned(created.hThread));
        owned(created.hProcess)
    };
    let process = match create(CREATE_BREAKAWAY_FROM_JOB) {
        // The client's job object forbids leaving it, so the daemon will end with that client.
        Err(error) if error.raw_os_error() == Some(ERROR_ACCESS_DENIED as i32) => create(0),
        other => other,
    }?;
    let either = [ready.as_raw_handle(), process.as_raw_handle()];
    // SAFETY: both handles stay open until the wait returns.
    unsafe { WaitForMultipleObjects(2, either.as_ptr(), FALSE, INFINITE) };
    Ok(())
}

/// Tells the client waiting in `start_detached` that the pipe is open.
pub fn announce_ready(home: &Home) {
    if let Ok(ready) = ready_event(home) {
        // SAFETY: the handle is an open event.
        unsafe { SetEvent(ready.as_raw_handle()) };
    }
}

/// The process that started this one.
pub struct Parent(OwnedHandle);

impl Parent {
    pub fn find() -> Option<Parent> {
        // SAFETY: the call takes no pointer.
        let snapshot = owned(unsafe { CreateToolhelp32Snapshot(TH32CS_SNAPPROCESS, 0) }).ok()?;
        let mut entry =
            PROCESSENTRY32W { dwSize: size_of::<PROCESSENTRY32W>() as u32, ..Default::default() };
        // SAFETY: the snapshot is open and the entry states its own size.
        check(unsafe { Process32FirstW(snapshot.as_raw_handle(), &mut entry) }).ok()?;
        while entry.th32ProcessID != std::process::id() {
            // SAFETY: as above.
            check(unsafe { Process32NextW(snapshot.as_raw_handle(), &mut entry) }).ok()?;
        }
        open_process(PROCESS_SYNCHRONIZE, entry.th32ParentProcessID).ok().map(Parent)
    }

    pub fn has_exited(&self) -> bool {
        // SAFETY: the handle is an open process.
        unsafe { WaitForSingleObject(self.0.as_raw_handle(), 0) == WAIT_OBJECT_0 }
    }
}

/// The memory that this process holds in RAM.
pub fn resident_bytes() -> Option<u64> {
    let mut counters = PROCESS_MEMORY_COUNTERS::default();
    let size = size_of::<PROCESS_MEMORY_COUNTERS>() as u32;
    // SAFETY: `size` is the size of `counters`.
    check(unsafe { K32GetProcessMemoryInfo(GetCurrentProcess(), &mut counters, size) }).ok()?;
    Some(counters.WorkingSetSize as u64)
}

/// A text value under `HKEY_CURRENT_USER` in the registry.
pub fn user_setting(key: &str, name: &str) -> Option<OsString> {
    let (key, name) = (wide(key).ok()?, wide(name).ok()?);
    let mut text = [0_u16; 1024];
    let mut size = size_of_val(&text) as u32;
    // SAFETY: both names end in NUL, and `size` is the size of `text` in bytes.
    let status = unsafe {
        let (key, name, text) = (key.as_ptr(), name.as_ptr(), text.as_mut_ptr().cast());
        RegGetValueW(HKEY_CURRENT_USER, key, name, RRF_RT_REG_SZ, null_mut(), text, &mut size)
    };
    Some(U16CStr::from_slice_truncate(&text).ok().filter(|_| status == 0)?.to_os_string())
}

/// Creates the event, or opens it if the other side already has.
fn ready_event(home: &Home) -> io::Result<OwnedHandle> {
    let name = wide(format!(r"Local\hoi4d-ready-{}", home.fingerprint()))?;
    // SAFETY: the name ends in NUL and outlives the call.
    owned(unsafe { CreateEventW(null(), FALSE, FALSE, name.as_ptr()) })
}

/// The security identifier, as text, of the user who runs a process.
fn user_of(pid: u32) -> io::Result<String> {
    let process = open_process(PROCESS_QUERY_LIMITED_INFORMATION, pid)?;
    let mut token = null_mut();
    // SAFETY: the process is open and `token` is writable.
    check(unsafe { OpenProcessToken(process.as_raw_handle(), TOKEN_QUERY, &mut token) })?;
    let token = owned(token)?;
    // Aligned for a `TOKEN_USER`, with room behind it for the longest identifier, 68 bytes.
    let mut buffer = [0_u64; 16];
    let (size, mut used) = (size_of_val(&buffer) as u32, 0);
    let user = buffer.as_mut_ptr().cast::<TOKEN_USER>();
    let mut text = null_mut();
    // SAFETY: the first call fills `buffer`, within `size`, with a `TOKEN_USER` that points into
    // it. The second allocates a NUL-terminated string, which is copied and then freed.
    unsafe {
        check(GetTokenInformation(token.as_raw_handle(), TokenUser, user.cast(), size, &mut used))?;
        check(ConvertSidToStringSidW((*user).User.Sid, &mut text))?;
        let identifier = U16CStr::from_ptr_str(text).to_string_lossy();
        LocalFree(text.cast());
        Ok(identifier)
    }
}

/// One word of a command line. Paths and flags hold no quote, but backslashes before the closing
/// one must be doubled or they would escape it.
fn quoted(word: &OsStr) -> Vec<u16> {
    let (quote, backslash) = (u16::from(b'"'), u16::from(b'\\'));
    let mut units: Vec<u16> = [quote].into_iter().chain(word.encode_wide()).collect();
    let trailing = units.iter().rev().take_while(|&&unit| unit == backslash).count();
    units.extend(std::iter::repeat_n(backslash, trailing).chain([quote]));
    units
}

fn open_process(access: u32, pid: u32) -> io::Result<OwnedHandle> {
    // SAFETY: the call takes no pointer.
    owned(unsafe { OpenProcess(access, FALSE, pid) })
}

/// Takes charge of a handle that the system has just returned.
fn owned(handle: HANDLE) -> io::Result<OwnedHandle> {
    if handle.is_null() || handle == INVALID_HANDLE_VALUE {
        return Err(io::Error::last_os_error());
    }
    // SAFETY: every caller passes a new handle that nothing else owns.
    Ok(unsafe { OwnedHandle::from_raw_handle(handle) })
}

fn check(succeeded: i32) -> io::Result<()> {
    if succeeded == FALSE { Err(io::Error::last_os_error()) } else { Ok(()) }
}

fn wide(text: impl AsRef<OsStr>) -> io::Result<U16CString> {
    U16CString::from_os_str(text).map_err(io::Error::other)
}
