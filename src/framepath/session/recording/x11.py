"""As much of libxcb as it takes to send a process's windows WM_DELETE_WINDOW. Unlike Xlib, it never exits."""

import ctypes
import struct
from collections.abc import Iterator, Set
from contextlib import suppress
from ctypes import c_uint32, c_void_p

ICONIC_STATE = 3
XCB_ATOM_WM_TRANSIENT_FOR = 68
XCB_CLIENT_MESSAGE = 33
XCB_MAP_STATE_VIEWABLE = 2
XCB_GET_PROPERTY_TYPE_ANY = 0
XCB_RES_CLIENT_ID_MASK_LOCAL_CLIENT_PID = 2
MAX_PROPERTY_WORDS = 64
# A window manager wraps a program's window in one or two of its own.
MAX_DEPTH = 3
# Every reply has this many bytes, and then as many words as its second word says.
REPLY_BYTES = 32
MAP_STATE_BYTE = 26

libc, xcb = ctypes.CDLL(None), ctypes.CDLL("libxcb.so.1")


class ScreenIterator(ctypes.Structure):
    _fields_ = (("root", ctypes.POINTER(c_uint32)), ("remaining", ctypes.c_int), ("index", ctypes.c_int))


xcb.xcb_connect.restype = xcb.xcb_get_setup.restype = c_void_p
xcb.xcb_setup_roots_iterator.restype = ScreenIterator


def close_windows(process_ids: Set[int]) -> bool:
    """Whether any window was asked."""
    server = XServer()
    try:
        if xcb.xcb_connection_has_error(server.connection):
            return False
        screen = xcb.xcb_setup_roots_iterator(c_void_p(xcb.xcb_get_setup(server.connection)))
        protocols, delete = server.atom(b"WM_PROTOCOLS"), server.atom(b"WM_DELETE_WINDOW")
        windows = list(filter(server.is_main, server.windows_of(process_ids, screen.root[0], MAX_DEPTH)))
        for window in windows:
            message = struct.pack("=BBxxIII16x", XCB_CLIENT_MESSAGE, 32, window, protocols, delete)
            xcb.xcb_send_event(server.connection, False, window, 0, message)
        # A reply shows that the server has passed the messages on.
        server.request(xcb, "xcb_get_input_focus")
        return bool(windows)
    finally:
        xcb.xcb_disconnect(server.connection)


class XServer:
    def __init__(self) -> None:
        self.connection = c_void_p(xcb.xcb_connect(None, None))

    def request(self, library: ctypes.CDLL, name: str, *arguments: object) -> bytes:
        """The reply, which is empty after an error: a window may go at any moment."""
        cookie, receive = library[name](self.connection, *arguments), library[f"{name}_reply"]
        receive.restype = ctypes.POINTER(c_uint32)
        if not (reply := receive(self.connection, cookie, None)):
            return b""
        try:
            return ctypes.string_at(reply, REPLY_BYTES + 4 * reply[1])
        finally:
            libc.free(reply)

    def atom(self, name: bytes) -> int:
        return int.from_bytes(self.request(xcb, "xcb_intern_atom", False, len(name), name)[8:12], "little")

    def words(self, window: int, atom: int) -> list[int]:
        """Of a window's property."""
        what = window, atom, XCB_GET_PROPERTY_TYPE_ANY, 0, MAX_PROPERTY_WORDS
        return _words(self.request(xcb, "xcb_get_property", False, *what))

    def windows_of(self, process_ids: Set[int], parent: int, depth: int) -> Iterator[int]:
        for window in _words(self.request(xcb, "xcb_query_tree", parent)) if depth else ():
            if self.owner(window) in process_ids:
                yield window
            else:
                yield from self.windows_of(process_ids, window, depth - 1)

    def is_main(self, window: int) -> bool:
        """Shown or minimised, and no dialog: closing one would answer its question."""
        attributes = self.request(xcb, "xcb_get_window_attributes", window)
        shown = bool(attributes) and attributes[MAP_STATE_BYTE] == XCB_MAP_STATE_VIEWABLE
        minimised = self.words(window, self.atom(b"WM_STATE"))[:1] == [ICONIC_STATE]
        return (shown or minimised) and not self.words(window, XCB_ATOM_WM_TRANSIENT_FOR)

    def owner(self, window: int) -> int | None:
        """The server's word comes first: a window need not state its process, or may give a sandbox's ID."""
        with suppress(OSError):
            spec = struct.pack("=II", window, XCB_RES_CLIENT_ID_MASK_LOCAL_CLIENT_PID)
            reply = self.request(ctypes.CDLL("libxcb-res.so.0"), "xcb_res_query_client_ids", 1, spec)
            if words := _words(reply):
                return words[-1]
        return next(iter(self.words(window, self.atom(b"_NET_WM_PID"))), None)


def _words(reply: bytes) -> list[int]:
    return memoryview(reply[REPLY_BYTES:]).cast("I").tolist()
