//! The JavaScript object that stands for the console and the file system.

use std::cell::RefCell;
use std::io::{self, Cursor, ErrorKind, Write};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use mindtorch::internal::{EntryKind, FileSystem, MemoryFiles, OpenFile, WriteMode, prepare_for_appending};
use mindtorch_repl::{Console, Picture, Progress};
use wasm_bindgen::prelude::*;

#[wasm_bindgen(typescript_custom_section)]
const HOST_TYPE: &str = "
export interface Host {
  print(text: string): void;
  warn(text: string): void;
  picture(svg: string, text: string, description: string, identity: string | undefined): void;
  progress(label: string, share: number | undefined, details: string, isFinished: boolean): void;
  /** A file's content, or undefined if there is no such file. */
  read(path: string): Uint8Array | undefined;
  write(path: string, content: Uint8Array): void;
  append(path: string, content: Uint8Array): void;
  remove(path: string): void;
  rename(from: string, to: string): void;
  /** Makes a folder, and those above it. */
  createFolder(path: string): void;
  removeFolder(path: string): void;
  /** The names in a folder, or undefined if there is no such folder. */
  list(path: string): string[] | undefined;
  has(path: string): boolean;
  /** Whether the engine's stack has room for a few more of a script's calls. */
  hasStack(): boolean;
}";

#[wasm_bindgen]
extern "C" {
    /// Where a session's output goes, and where its files are.
    #[wasm_bindgen(typescript_type = "Host")]
    pub type Host;

    #[wasm_bindgen(method)]
    fn print(this: &Host, text: &str);
    #[wasm_bindgen(method)]
    fn warn(this: &Host, text: &str);
    #[wasm_bindgen(method)]
    fn picture(this: &Host, svg: &str, text: &str, description: &str, identity: Option<String>);
    #[wasm_bindgen(method)]
    fn progress(this: &Host, label: &str, share: Option<f64>, details: &str, is_finished: bool);
    #[wasm_bindgen(method, catch)]
    fn read(this: &Host, path: &str) -> Result<Option<Vec<u8>>, JsValue>;
    #[wasm_bindgen(method, catch)]
    fn write(this: &Host, path: &str, content: &[u8]) -> Result<(), JsValue>;
    #[wasm_bindgen(method, catch)]
    fn remove(this: &Host, path: &str) -> Result<(), JsValue>;
    #[wasm_bindgen(method, catch)]
    fn append(this: &Host, path: &str, content: &[u8]) -> Result<(), JsValue>;
    #[wasm_bindgen(method, catch)]
    fn rename(this: &Host, from: &str, to: &str) -> Result<(), JsValue>;
    #[wasm_bindgen(method, catch, js_name = createFolder)]
    fn create_folder(this: &Host, path: &str) -> Result<(), JsValue>;
    #[wasm_bindgen(method, catch, js_name = removeFolder)]
    fn remove_folder(this: &Host, path: &str) -> Result<(), JsValue>;
    #[wasm_bindgen(method, catch)]
    fn list(this: &Host, path: &str) -> Result<Option<Vec<String>>, JsValue>;
    #[wasm_bindgen(method)]
    fn has(this: &Host, path: &str) -> bool;
    #[wasm_bindgen(method, js_name = hasStack)]
    fn has_stack(this: &Host) -> bool;

    #[wasm_bindgen(js_name = String)]
    fn as_text(value: &JsValue) -> String;
}

thread_local! {
    static HOST: RefCell<Option<Host>> = const { RefCell::new(None) };
}

/// Reaches the host, which cannot itself be shared as the traits require.
pub struct JavaScript;

fn with_host<T>(call: impl FnOnce(&Host) -> Result<T, JsValue>) -> io::Result<T> {
    HOST.with_borrow(|host| {
        call(host.as_ref().ok_or(ErrorKind::NotConnected)?).map_err(|thrown| io::Error::other(as_text(&thrown)))
    })
}

fn tell(call: impl FnOnce(&Host)) {
    HOST.with_borrow(|host| host.as_ref().map(call));
}

impl JavaScript {
    pub fn connect(host: Host) -> Arc<Self> {
        HOST.set(Some(host));
        std::panic::set_hook(Box::new(|panic| Self.warn(&format!("this is a bug in mindtorch: {panic}"))));
        mindtorch_repl::internal::set_stack_probe(|| with_host(|host| Ok(host.has_stack())).unwrap_or(true));
        Arc::new(Self)
    }
}

impl Console for JavaScript {
    fn print(&self, text: &str) -> io::Result<()> {
        tell(|host| host.print(text));
        Ok(())
    }

    fn warn(&self, text: &str) {
        tell(|host| host.warn(text));
    }

    fn show(&self, picture: &Picture) -> io::Result<()> {
        let svg = picture.to_svg().map_err(io::Error::other)?;
        tell(|host| host.picture(&svg, &picture.to_text(80, false), &picture.description(), picture.identity()));
        Ok(())
    }

    fn progress(&self, report: &Progress) {
        tell(|host| host.progress(&report.label, report.share, &report.details, report.is_finished));
    }
}

/// Writes at the end of the host's file of this name.
struct Appender(String);

impl Write for Appender {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        with_host(|host| host.append(&self.0, bytes)).map(|()| bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

impl FileSystem for JavaScript {
    fn open(&self, path: &Path) -> io::Result<Box<dyn OpenFile>> {
        let content = with_host(|host| host.read(&path.to_string_lossy()))?.ok_or(ErrorKind::NotFound)?;
        Ok(Box::new(Cursor::new(content)))
    }

    fn replace(&self, path: &Path, fill: &mut dyn FnMut(&mut dyn Write) -> io::Result<()>) -> io::Result<()> {
        let (draft, name) = (MemoryFiles::default(), Path::new("draft"));
        draft.replace(name, fill)?;
        with_host(|host| host.write(&path.to_string_lossy(), &draft.get(name).unwrap_or_default()))
    }

    fn remove(&self, path: &Path) -> io::Result<()> {
        with_host(|host| host.remove(&path.to_string_lossy()))
    }

    fn list(&self, folder: &Path) -> io::Result<Vec<PathBuf>> {
        let names = with_host(|host| host.list(&folder.to_string_lossy()))?.ok_or(ErrorKind::NotFound)?;
        Ok(names.into_iter().map(|name| folder.join(name)).collect())
    }

    fn kind_of(&self, path: &Path) -> Option<EntryKind> {
        let is_file = || with_host(|host| Ok(host.has(&path.to_string_lossy()))).unwrap_or(false);
        if self.list(path).is_ok() { Some(EntryKind::Folder) } else { is_file().then_some(EntryKind::File) }
    }

    fn writer(&self, path: &Path, mode: WriteMode) -> io::Result<Box<dyn Write + Send>> {
        prepare_for_appending(self, path, mode)?;
        Ok(Box::new(Appender(path.to_string_lossy().into())))
    }

    fn create_folder(&self, path: &Path) -> io::Result<()> {
        with_host(|host| host.create_folder(&path.to_string_lossy()))
    }

    fn remove_folder(&self, path: &Path) -> io::Result<()> {
        with_host(|host| host.remove_folder(&path.to_string_lossy()))
    }

    fn rename(&self, from: &Path, to: &Path) -> io::Result<()> {
        with_host(|host| host.rename(&from.to_string_lossy(), &to.to_string_lossy()))
    }
}
