// rustc from_rust.rs
use std::ffi::{c_void, CString};
use std::os::raw::{c_char, c_int};

#[link(name = "jitdump")]
extern "C" {
    fn jitdump_add(addr: *const c_void, size: usize, name: *const c_char) -> c_int;
}

fn main() {
    let code: [u8; 6] = [0x48, 0xff, 0xcf, 0x75, 0xfb, 0xc3];
    let name = CString::new("count_down").unwrap();
    let result = unsafe { jitdump_add(code.as_ptr().cast(), code.len(), name.as_ptr()) };

    assert_eq!(result, 0);
}
