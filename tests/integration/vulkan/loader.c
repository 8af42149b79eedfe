/* Stands in for libvulkan.so.1, in front of the real one, so that a software device can play others, and fail.
 *
 *   REAL_LOADER    the path of the real one
 *   PLAY           `discrete`: a GPU whose memory the host does not share. `mobile`: an integrated one from Arm
 *   LACK           `float64`, `dot`, `addresses` or `version`
 *   FAIL_AT        counts the calls that can fail, and makes the one with this number give FAIL_WITH
 *
 * As the program ends, it fails that unless every object has been destroyed. */
#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>
#include <vulkan/vulkan_core.h>

#include "check.h"

static PFN_vkGetInstanceProcAddr find_real;
static VkInstance instance;
/* Those that are alive, and those that could have failed. */
long objects, calls;

#define REAL(name) ((PFN_##name)find_real(instance, #name))

static int is(const char *variable, const char *value) { return getenv(variable) && !strcmp(getenv(variable), value); }

static VkResult injected(void) {
  if (!getenv("FAIL_AT") || ++calls != atol(getenv("FAIL_AT"))) return VK_SUCCESS;
  setenv("HAS_FAILED", "yes", 1);
  return (VkResult)atoi(getenv("FAIL_WITH"));
}

/* Each returns a status and takes only words, so one form serves them all. `made` is the objects that it makes. */
typedef VkResult (*Fallible)(void *, void *, void *, void *, void *, void *);
#define FALLIBLE(name, made)                                                             \
  static VkResult own_##name(void *a, void *b, void *c, void *d, void *e, void *f) {     \
    VkResult result = injected();                                                        \
    if (result == VK_SUCCESS) result = ((Fallible)find_real(instance, #name))(a, b, c, d, e, f); \
    objects += result == VK_SUCCESS ? made : 0;                                          \
    return result;                                                                       \
  }
#define DESTROYS(name, object)                                              \
  static void own_##name(void *a, void *b, void *c) {                       \
    objects -= object != NULL;                                              \
    ((void (*)(void *, void *, void *))find_real(instance, #name))(a, b, c); \
  }
#define WRAPPED(FALLIBLE, DESTROYS)                                                                              \
  FALLIBLE(vkEnumeratePhysicalDevices, 0) FALLIBLE(vkCreateDevice, 1) FALLIBLE(vkCreateBuffer, 1)                \
  FALLIBLE(vkAllocateMemory, 1) FALLIBLE(vkBindBufferMemory, 0) FALLIBLE(vkMapMemory, 0)                         \
  FALLIBLE(vkCreateShaderModule, 1) FALLIBLE(vkCreatePipelineLayout, 1) FALLIBLE(vkCreateComputePipelines, 1)    \
  FALLIBLE(vkCreateCommandPool, 1) FALLIBLE(vkAllocateCommandBuffers, 0) FALLIBLE(vkResetCommandBuffer, 0)       \
  FALLIBLE(vkBeginCommandBuffer, 0) FALLIBLE(vkEndCommandBuffer, 0) FALLIBLE(vkQueueSubmit, 0)                   \
  FALLIBLE(vkCreateQueryPool, 1) DESTROYS(vkDestroyInstance, a) DESTROYS(vkDestroyDevice, a)                     \
  DESTROYS(vkDestroyBuffer, b) DESTROYS(vkFreeMemory, b) DESTROYS(vkDestroyShaderModule, b)                      \
  DESTROYS(vkDestroyPipelineLayout, b) DESTROYS(vkDestroyPipeline, b) DESTROYS(vkDestroyCommandPool, b)          \
  DESTROYS(vkDestroyQueryPool, b)
WRAPPED(FALLIBLE, DESTROYS)

static VkResult own_vkCreateInstance(const VkInstanceCreateInfo *info, const void *allocator, VkInstance *made) {
  VkResult result = injected();
  if (result == VK_SUCCESS) result = ((PFN_vkCreateInstance)find_real(NULL, "vkCreateInstance"))(info, allocator, made);
  if (result == VK_SUCCESS) instance = *made, objects++;
  return result;
}

/* A device that is lost has stopped, so the work ends before the failure is told. */
static VkResult own_vkQueueWaitIdle(VkQueue queue) {
  CHECK(REAL(vkQueueWaitIdle)(queue) == VK_SUCCESS);
  return injected();
}

static void own_vkGetPhysicalDeviceProperties2(VkPhysicalDevice device, VkPhysicalDeviceProperties2 *all) {
  REAL(vkGetPhysicalDeviceProperties2)(device, all);
  VkPhysicalDeviceProperties *own = &all->properties;
  if (is("PLAY", "discrete")) own->deviceType = VK_PHYSICAL_DEVICE_TYPE_DISCRETE_GPU;
  if (is("PLAY", "mobile")) own->deviceType = VK_PHYSICAL_DEVICE_TYPE_INTEGRATED_GPU, own->vendorID = 0x13b5;
  if (is("LACK", "version")) own->apiVersion = VK_API_VERSION_1_3;
}

static void own_vkGetPhysicalDeviceFeatures2(VkPhysicalDevice device, VkPhysicalDeviceFeatures2 *all) {
  REAL(vkGetPhysicalDeviceFeatures2)(device, all);
  if (is("LACK", "float64")) all->features.shaderFloat64 = VK_FALSE;
  for (VkBaseOutStructure *next = all->pNext; next; next = next->pNext) {
    if (next->sType == VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SHADER_INTEGER_DOT_PRODUCT_FEATURES && is("LACK", "dot"))
      ((VkPhysicalDeviceShaderIntegerDotProductFeatures *)next)->shaderIntegerDotProduct = VK_FALSE;
    if (next->sType == VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_BUFFER_DEVICE_ADDRESS_FEATURES && is("LACK", "addresses"))
      ((VkPhysicalDeviceBufferDeviceAddressFeatures *)next)->bufferDeviceAddress = VK_FALSE;
  }
}

static void own_vkGetPhysicalDeviceMemoryProperties(VkPhysicalDevice device, VkPhysicalDeviceMemoryProperties *all) {
  REAL(vkGetPhysicalDeviceMemoryProperties)(device, all);
  for (uint32_t type = 0; type < all->memoryTypeCount && is("PLAY", "discrete"); type++)
    all->memoryTypes[type].propertyFlags &= ~VK_MEMORY_PROPERTY_HOST_CACHED_BIT;
}

PFN_vkVoidFunction vkGetInstanceProcAddr(VkInstance given, const char *name) {
  if (!find_real) {
    void *real = dlopen(getenv("REAL_LOADER"), RTLD_NOW);
    CHECK(real);
    find_real = (PFN_vkGetInstanceProcAddr)dlsym(real, "vkGetInstanceProcAddr");
  }
#define OFFER(own, ...) \
  if (!strcmp(name, #own)) return (PFN_vkVoidFunction)own_##own;
  WRAPPED(OFFER, OFFER)
  OFFER(vkCreateInstance) OFFER(vkQueueWaitIdle) OFFER(vkGetPhysicalDeviceProperties2)
  OFFER(vkGetPhysicalDeviceFeatures2) OFFER(vkGetPhysicalDeviceMemoryProperties)
  return find_real(given, name);
}

__attribute__((destructor)) static void unload(void) { CHECK(objects == 0); }
