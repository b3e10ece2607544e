# umockdev exists on Linux alone. Without it, the USB tests are reported as skipped.
pkg_check_modules(umockdev IMPORTED_TARGET umockdev-1.0>=0.16 gio-2.0)
if(umockdev_FOUND)
  add_executable(usb-bus main.c gadget.c usbfs.c)
  target_link_libraries(usb-bus PRIVATE PkgConfig::umockdev)
endif()
